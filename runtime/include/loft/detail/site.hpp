// What the text around a translated loop is made of. Not for users.
//
//   { Root loft_roots[] = {&a, &n};
//     LOFT_OUTCOME loft_outcome = run(&instance, loft_roots);
//     if (loft_outcome.on_host) { for (...) ... } }
//
// All of it is valid in a constexpr function, where constant evaluation takes the original loop. It comes before the
// user's own text, whose macros may configure the standard library, so it includes none of that.
#pragma once

#include <loft/glue.hpp>

namespace loft::glue {

using Root = const volatile void*;

/// The kernels of a loop in one or more instantiations.
struct Instance {
  Loop loop;
  /// If set, fills in the first roots: variables with static storage. False if one is not initialised yet.
  bool (*add_statics)(Root* roots);
};

struct Outcome {
  bool on_host;
  Loop* declined;
};

/// Makes all host memory current, for a loop that has no kernels to run.
[[gnu::visibility("default")]] void prepare_for_host();

inline bool is_ready(Instance* instance, Root* roots) {
  return instance && (!instance->add_statics || instance->add_statics(roots));
}

constexpr Outcome run(Instance* instance, Root* roots) {
  if (__builtin_is_constant_evaluated()) return {true, nullptr};
  if (!is_ready(instance, roots)) {
    prepare_for_host();
    return {true, nullptr};
  }
  return launch(instance->loop, const_cast<const void**>(roots)) ? Outcome{false, nullptr}
                                                                 : Outcome{true, &instance->loop};
}

constexpr bool run_fused(Instance* instance, Root* roots) {
  return !__builtin_is_constant_evaluated() && is_ready(instance, roots) &&
         launch_fused(instance->loop, const_cast<const void**>(roots));
}

// Template arguments, as types.
template <class...>
struct List;
template <auto>
struct Value;
template <template <class...> class>
struct Template;

struct KeyText;
using Describer = void (*)(KeyText&);

/// A loop whose instantiations have different kernels.
struct Site {
  struct Choice {
    const char* key;
    Instance* instance;
  };
  const char* place;
  const Choice* choices;
  int count;
};

// describe.hpp, at the end of the file, defines these three.
template <class Key>
void describe(KeyText& text);
template <unsigned long long Tag, class Around>
void describe_closure(KeyText& text);
template <const Site& site, class Key>
Instance* look_up();

template <const Site& site, class Key>
constexpr Instance* instance_of() {
  return __builtin_is_constant_evaluated() ? nullptr : look_up<site, Key>();
}

template <class Closure>
inline Describer closure_describer = nullptr;

template <unsigned long long Tag, class Around, class Closure>
bool record_tag() {
  __atomic_store_n(&closure_describer<Closure>, &describe_closure<Tag, Around>, __ATOMIC_RELAXED);
  return true;
}

/// For a closure that is made in constant evaluation, or only by another file's copy of an inline function.
template <unsigned long long Tag, class Around, class Closure>
inline const bool tagged_at_start = record_tag<Tag, Around, Closure>();

/// Records where the lambda that `make` returns is written, and in which instantiation.
template <unsigned long long Tag, class Around, class Maker>
constexpr auto tagged_result(Maker make) {
  if (!__builtin_is_constant_evaluated()) {
    static_cast<void>(&tagged_at_start<Tag, Around, decltype(make())>);
    record_tag<Tag, Around, decltype(make())>();
  }
  return make();
}

template <unsigned long long Tag, class Around, class Closure>
constexpr Closure tagged(Closure closure) {
  return tagged_result<Tag, Around>([&closure] { return static_cast<Closure&&>(closure); });
}

/// A static local of one instantiation of a function that loops call.
struct Published {
  Describer key;
  Root address;
  Published* next;
};
[[gnu::visibility("default")]] bool add_published(Published*& list, Published& entry);
[[gnu::visibility("default")]] Root find_published(Published* const& list, const char* key);

template <Published*& list, class Key>
bool publish(Root variable) {
  static Published entry = {&describe<Key>, variable, nullptr};
  static const bool added = add_published(list, entry);
  return added;
}

template <Published*& list, class Key, auto* variable>
inline const bool published_at_start = publish<list, Key>(variable);

}  // namespace loft::glue

constexpr void loft_end_site(const ::loft::glue::Outcome* outcome) {
  if (outcome->declined) ::loft::glue::ran_on_host(*outcome->declined);
}

// Unlike a destructor, a clean-up function is allowed in a constexpr function of C++17.
#define LOFT_OUTCOME __attribute__((cleanup(loft_end_site))) ::loft::glue::Outcome
