#include "plan/maths.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace loft::plan {
namespace {

struct Function {
  template <class Generic>
  constexpr Function(std::string_view its_name, Generic call) : name(its_name), on_floats(call), on_doubles(call) {}

  std::string_view name;
  float (*on_floats)(float, float);
  double (*on_doubles)(double, double);
};

// Plans hold positions in this list.
constexpr auto functions = std::to_array<Function>({
    {"floor", [](auto x, auto) { return std::floor(x); }},
    {"ceil", [](auto x, auto) { return std::ceil(x); }},
    {"trunc", [](auto x, auto) { return std::trunc(x); }},
    {"round", [](auto x, auto) { return std::round(x); }},
    {"rint", [](auto x, auto) { return std::rint(x); }},
    {"fabs", [](auto x, auto) { return std::fabs(x); }},
    {"sqrt", [](auto x, auto) { return std::sqrt(x); }},
    {"cbrt", [](auto x, auto) { return std::cbrt(x); }},
    {"exp", [](auto x, auto) { return std::exp(x); }},
    {"exp2", [](auto x, auto) { return std::exp2(x); }},
    {"log", [](auto x, auto) { return std::log(x); }},
    {"log2", [](auto x, auto) { return std::log2(x); }},
    {"log10", [](auto x, auto) { return std::log10(x); }},
    {"sin", [](auto x, auto) { return std::sin(x); }},
    {"cos", [](auto x, auto) { return std::cos(x); }},
    {"tan", [](auto x, auto) { return std::tan(x); }},
    {"pow", [](auto x, auto y) { return std::pow(x, y); }},
    {"hypot", [](auto x, auto y) { return std::hypot(x, y); }},
    {"fmin", [](auto x, auto y) { return std::fmin(x, y); }},
    {"fmax", [](auto x, auto y) { return std::fmax(x, y); }},
    {"fmod", [](auto x, auto y) { return std::fmod(x, y); }},
});

}  // namespace

std::optional<std::uint64_t> find_host_function(std::string_view name) {
  const auto* found = std::ranges::find(functions, name, &Function::name);
  return found == functions.end() ? std::nullopt : std::optional<std::uint64_t>(found - functions.begin());
}

std::uint64_t apply_host_function(std::uint64_t function, Scalar type, std::uint64_t a, std::uint64_t b) {
  const Function& entry = functions.at(function);
  const auto x = std::bit_cast<double>(a), y = std::bit_cast<double>(b);
  return std::bit_cast<std::uint64_t>(type == Scalar::F32 ? entry.on_floats(float(x), float(y))
                                                          : entry.on_doubles(x, y));
}

}  // namespace loft::plan
