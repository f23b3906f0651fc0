#include "emit/maths.hpp"

#include "emit/fortran/forms.hpp"
#include "emit/fortran/lower/passes.hpp"
#include "emit/text.hpp"

namespace loft::emit::fortran {

using namespace ir;

namespace {

constexpr std::string_view same_name =
    "abs acos acosh asin asinh atan atan2 atanh cos cosh erf erfc exp hypot log log10 pow sin sinh sqrt tan tanh";

constexpr std::pair<const char*, const char*> other_name[] = {
    {"fabs", "abs"},         {"copysign", "sign"},   {"trunc", "aint"}, {"round", "anint"}, {"tgamma", "gamma"},
    {"lgamma", "log_gamma"}, {"popcount", "popcnt"}, {"clz", "leadz"},  {"ctz", "trailz"}};

Expr spelled(const Expr& node) {
  if (node->op != Op::Math || is_among(node->name, same_name) || is_among(node->name, "subscripts critical"))
    return node;
  for (const auto& [c_name, intrinsic] : other_name) {
    if (node->name != c_name) continue;
    const Scalar type = node->type.scalar;
    return cast(type, call(intrinsic, is_float(type) ? type : Scalar::I32, node->operands));
  }
  return call("loft_" + node->name, node->type, node->operands);
}

}  // namespace

void lower_maths(Block& body) {
  transform(body, [](const Expr& node) { return node->op == Op::Math ? reduce_maths(node) : node; });
  transform(body, spelled);
}

}  // namespace loft::emit::fortran
