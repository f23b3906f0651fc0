// Computes the key of a template instantiation, as the translator predicts it (plugin/glue/keys.cpp). Not for users.
//
// Types are taken apart as far as C++ allows, so as to reach the tags of the lambdas in them. What remains is told by
// its mangled name, on which g++ and Clang agree.
#pragma once

#include <type_traits>
#include <typeinfo>

#include <loft/detail/site.hpp>

namespace loft::glue {

[[gnu::visibility("default")]] void put(KeyText& text, const char* word);
[[gnu::visibility("default")]] void put_number(KeyText& text, long long number);
/// The identifier that ends the last template argument in a `__PRETTY_FUNCTION__`.
[[gnu::visibility("default")]] void put_name(KeyText& text, const char* signature);
/// Null, after a warning, if the site has no kernels for this key.
[[gnu::visibility("default")]] Instance* choose(const Site& site, Describer key);

template <class>
const char* type_signature() {
  return __PRETTY_FUNCTION__;
}

template <template <class...> class Named>
const char* template_signature() {
  return __PRETTY_FUNCTION__;
}

template <class T>
void put_leaf(KeyText& text) {
#ifdef __GXX_RTTI
  put(text, typeid(std::add_pointer_t<T>).name());
#else
  if constexpr (std::is_arithmetic_v<T>) {
    put(text, std::is_floating_point_v<T> ? "f" : std::is_signed_v<T> ? "i" : "u");
    put_number(text, std::is_same_v<T, bool> ? 1 : 8 * sizeof(T));
  } else {
    put_name(text, type_signature<T>());
  }
#endif
}

/// `put_to` writes the contents of the type's node.
template <class T>
struct Parts {
  static void put_to(KeyText& text) {
    const Describer tag = __atomic_load_n(&closure_describer<T>, __ATOMIC_RELAXED);
    tag ? tag(text) : put_leaf<T>(text);
  }
};

#ifdef __FLT16_MAX__
/// Older C++ libraries have no `type_info` for it.
template <>
struct Parts<_Float16> {
  static void put_to(KeyText& text) { put(text, "half"); }
};
#endif

template <template <class...> class Named, class... Arguments>
struct Parts<Named<Arguments...>> {
  static void put_to(KeyText& text) {
    put_name(text, template_signature<Named>());
    (describe<Arguments>(text), ...);
  }
};

template <template <class...> class Named>
struct Parts<Template<Named>> {
  static void put_to(KeyText& text) { put_name(text, template_signature<Named>()); }
};

template <auto value>
struct Parts<Value<value>> {
  static void put_to(KeyText& text) {
    using Type = std::remove_cv_t<decltype(value)>;
    if constexpr (std::is_integral_v<Type> || std::is_enum_v<Type>) {
      put_number(text, static_cast<long long>(value));
      describe<Type>(text);
    } else if constexpr (std::is_empty_v<Type>) {
      Parts<Type>::put_to(text);
    } else {
      put_leaf<Value<value>>(text);
    }
  }
};

template <class T>
void describe(KeyText& text) {
  put(text, "(");
  if constexpr (std::is_array_v<T>) {
    put(text, "[");
    put_number(text, static_cast<long long>(std::extent_v<T>));
    describe<std::remove_extent_t<T>>(text);
  } else if constexpr (std::is_const_v<T> || std::is_volatile_v<T>) {
    put(text, std::is_const_v<T> ? "c" : "");
    put(text, std::is_volatile_v<T> ? "v" : "");
    describe<std::remove_cv_t<T>>(text);
  } else if constexpr (std::is_pointer_v<T>) {
    put(text, "*");
    describe<std::remove_pointer_t<T>>(text);
  } else if constexpr (std::is_reference_v<T>) {
    put(text, std::is_lvalue_reference_v<T> ? "&" : "&&");
    describe<std::remove_reference_t<T>>(text);
  } else {
    Parts<T>::put_to(text);
  }
  put(text, ")");
}

template <unsigned long long Tag, class Around>
void describe_closure(KeyText& text) {
  put(text, "#");
  put_number(text, static_cast<long long>(Tag));
  describe<Around>(text);
}

template <const Site& site, class Key>
Instance* look_up() {
  static Instance* const chosen = choose(site, &describe<Key>);
  return chosen;
}

}  // namespace loft::glue
