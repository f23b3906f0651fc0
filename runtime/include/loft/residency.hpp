// What instrumented host code calls so that arrays can stay on the device. Not for users. It includes no standard
// header, because it is compiled into every translated file.
//
// The host is current whenever an instrumented function returns, unless its caller holds a `Call`.
#pragma once

#include <loft/detail/effects.hpp>
#include <loft/detail/site.hpp>

// Around a lambda's parameters. No one place for the attribute suits both compilers.
#ifdef __clang__
#define LOFT_INLINE_BEFORE
#define LOFT_INLINE_AFTER __attribute__((always_inline))
#else
#define LOFT_INLINE_BEFORE __attribute__((always_inline))
#define LOFT_INLINE_AFTER
#endif

namespace loft::memory {
[[gnu::visibility("default")]] extern __thread bool holding;
[[gnu::visibility("default")]] extern __thread int region_depth;
}  // namespace loft::memory

namespace loft::host {

/// The effects of a statement in one instantiation of a template. A list of them ends with a null key.
struct Choice {
  const char* key;
  const Node* effects;
};

namespace detail {

/// A statement that is calling an instrumented function.
struct Caller {
  const Node* effects;  // null if it touches nothing
  const Word* arguments;
  bool temporaries;           // it binds some to reference parameters
  unsigned long long inputs;  // a digest of what its effects loaded before the call
};

[[gnu::visibility("default")]] extern __thread Caller* caller;
[[gnu::visibility("default")]] extern __thread bool posted;  // non-blocking calls are on record

/// Returns true if the device has done all that the statement would do.
[[gnu::visibility("default")]] bool prepare(const Node* effects, const Word* arguments);
[[gnu::visibility("default")]] void synchronise();
/// Returns false if it had to synchronise.
[[gnu::visibility("default")]] bool begin_call(Caller& statement);
/// These two run in destructors, and throw only if no exception is in flight.
[[gnu::visibility("default")]] void end_call();
[[gnu::visibility("default")]] void end_scope(const Node* effects, const Word* arguments);

/// Effects that synchronise, if no choice has this key.
[[gnu::visibility("default")]] const Node* choose(const Choice* choices, glue::Describer key);

/// In a template, a variable may be a scalar that one instantiation needs, and an object in another.
template <class T>
[[gnu::always_inline]] inline Word word(const T& value) {
  if constexpr (__is_same(T, float)) {
    return __builtin_bit_cast(unsigned, value);
  } else if constexpr (__is_same(T, double)) {
    return __builtin_bit_cast(Word, value);
  } else if constexpr (__is_class(T) || __is_union(T) || sizeof value > sizeof(Word)) {
    return 0;
  } else {
    return Word(value);
  }
}

inline bool busy() { return __builtin_expect(memory::holding, false); }

}  // namespace detail

template <const Choice* choices, class Key>
const Node* chosen() {
  static const Node* const effects = detail::choose(choices, &glue::describe<Key>);
  return effects;
}

/// Before a statement that Loft cannot see into.
inline void synchronise() {
  if (detail::busy() || detail::posted) detail::synchronise();
}

/// After a parallel loop in a function that is not instrumented.
constexpr void settle() {
  if (!__builtin_is_constant_evaluated()) synchronise();
}

/// Before a statement that starts a non-blocking call, which must go on record even if the device holds nothing.
template <class... Arguments>
[[gnu::always_inline]] inline bool record(const Node* effects, const Arguments&... arguments) {
  const Word words[]{detail::word(arguments)..., 0};
  return detail::prepare(effects, words);
}

/// Before a statement that only fills or copies. Returns true if the device has done it, and the host need not.
template <class... Arguments>
[[gnu::always_inline]] inline bool transfer(const Node* effects, const Arguments&... arguments) {
  return detail::busy() && host::record(effects, arguments...);
}

/// Before any other statement that touches memory.
template <class... Arguments>
[[gnu::always_inline]] inline void prepare(const Node* effects, const Arguments&... arguments) {
  host::transfer(effects, arguments...);
}

/// The first variable of an instrumented function.
class Frame {
 public:
  Frame() noexcept : caller_(detail::caller) {
    detail::caller = nullptr;
    ++memory::region_depth;
  }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() noexcept(false) {
    --memory::region_depth;
    detail::caller = caller_;
    if (detail::busy() || detail::posted) detail::end_call();
  }

  bool has_temporaries() const { return caller_ != nullptr && caller_->temporaries; }

 private:
  detail::Caller* caller_;
};

/// Lives while a statement calls instrumented functions, and lets them leave data on the device. The statement's
/// effects are prepared now, and again as each call returns.
template <unsigned count>
class Call {
 public:
  template <class... Arguments>
  [[gnu::always_inline]] Call(bool temporaries, const Node* effects, const Arguments&... arguments)
      : words_{detail::word(arguments)..., 0}, statement_{effects, words_, temporaries, 0} {
    if (effects == nullptr || detail::begin_call(statement_)) detail::caller = &statement_;
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    if (open_) end();
  }

  /// For a declaration, whose variables outlive the statement.
  void end() {
    open_ = false;
    detail::caller = nullptr;
  }

 private:
  Word words_[count + 1];
  detail::Caller statement_;
  bool open_ = true;
};

template <class... Arguments>
Call(bool, const Node*, const Arguments&...) -> Call<sizeof...(Arguments)>;

/// Follows a variable, and so prepares the effects of its death just before it dies.
template <unsigned count>
class Local {
 public:
  template <class... Arguments>
  [[gnu::always_inline]] explicit Local(const Node* effects, const Arguments&... arguments) noexcept
      : effects_(effects), words_{detail::word(arguments)..., 0} {}
  Local(const Local&) = delete;
  Local& operator=(const Local&) = delete;
  ~Local() noexcept(false) {
    if (detail::busy() && effects_ != nullptr) detail::end_scope(effects_, words_);
  }

  /// The variable is being returned, so what it owns may live on.
  void returned(const Node* effects) { effects_ = effects; }

 private:
  const Node* effects_;
  Word words_[count + 1];
};

template <class... Arguments>
Local(const Node*, const Arguments&...) -> Local<sizeof...(Arguments)>;

}  // namespace loft::host
