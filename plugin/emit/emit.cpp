#include "emit/emit.hpp"

#include "emit/c/file.hpp"
#include "emit/fortran/module.hpp"
#include "emit/names.hpp"
#include "emit/text.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::emit {
namespace {

/// Text that is equal for two host expressions only if their values are.
void describe(const ir::Expr& host, std::string& text) {
  ir::for_each_node(host, [&](const ir::Expr& node) {
    text += join({std::string(name_of(node->op)), std::string(name_of(node->type.scalar)), hexadecimal(node->bits),
                  node->name, ""});
    if (node->var && node->var->definition) describe(node->var->definition, text);
    if (node->array) text += node->array->name;
    if (node->array && node->array->buffer && node->array->buffer->address)
      describe(node->array->buffer->address, text);
  });
}

}  // namespace

std::string print(plan::Target target, const std::string& unit, std::span<const Piece> pieces, const Style& style) {
  if (target == plan::Target::Fortran) return fortran::print_module(unit, pieces, style);
  return c::print_file(target, pieces, style);
}

// The kernels of a variant share one set of macros, and two of their parameters may have one name. So the macro
// also carries a digest of what the parameter stands for.
std::string fixing_macro(const ir::Var& value) {
  if (!value->definition || ir::is_constant(value) || !is_integer(value->type.scalar)) return "";
  std::string meaning;
  describe(value->definition, meaning);
  const auto digest = static_cast<std::uint32_t>(std::hash<std::string>()(meaning));
  return "LOFT_FIX_" + identifier(value->name) + "_" + hexadecimal(digest);
}

}  // namespace loft::emit
