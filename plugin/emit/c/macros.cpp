#include "emit/c/macros.hpp"

#include "emit/c/expressions.hpp"
#include "ir/build.hpp"

namespace loft::emit::c {

void Macros::declare(const ir::Var& constant) {
  const std::string& macro = constant->name;
  const std::uint64_t fallback = constant->definition->bits;
  auto& by_default = spellings_[macro];
  std::string& spelling = by_default[fallback];
  if (spelling.empty()) {
    const bool first = by_default.size() == 1;
    spelling = first ? macro : macro + "_OR_" + std::to_string(fallback);
    const std::string value = literal_code(unit_, ir::Scalar::I64, fallback).at(Precedence::Primary);
    const char* pattern =
        first ? "#ifndef $M\n#define $M $0\n#endif" : "#ifdef $M\n#define $A $M\n#else\n#define $A $0\n#endif";
    (first ? defaults_ : aliases_).lines(fill(pattern, {{'M', macro}, {'A', spelling}, {'0', value}}));
    unit_.names.reserve(spelling);
  }
  unit_.narrow |= macro == "LOFT_NARROW";
  unit_.names.alias(constant.get(), spelling);
}

std::string Macros::restriction(const ir::Variant& variant) {
  std::string keyword(unit_.dialect.restricted);
  if (!variant.disjoint) return "";
  if (const auto known = ir::as_integer(variant.disjoint)) return *known != 0 ? keyword : "";
  const std::string condition = text_of(unit_, variant.disjoint);
  std::string& macro = restrictions_[condition];
  if (macro.empty()) {
    macro = "LOFT_RESTRICT" + (restrictions_.size() == 1 ? "" : std::to_string(restrictions_.size()));
    derived_.lines(
        fill("#if $0\n#define $M $K\n#else\n#define $M\n#endif", {{'0', condition}, {'M', macro}, {'K', keyword}}));
  }
  return macro;
}

void Macros::print(Writer& out) const {
  out.append(aliases_);
  out.append(defaults_);
  out.append(derived_);
}

}  // namespace loft::emit::c
