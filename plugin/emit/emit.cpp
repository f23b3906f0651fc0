#include "emit/emit.hpp"

#include <unordered_map>

#include "emit/c/file.hpp"
#include "emit/fortran/module.hpp"
#include "emit/names.hpp"
#include "emit/text.hpp"
#include "ir/build.hpp"

namespace loft::emit {
namespace {

/// Text that is equal for two host expressions only if their values are. A node that recurs is given by its number.
void describe(const ir::Expr& node, std::unordered_map<const ir::Node*, std::size_t>& numbers, std::string& text) {
  const auto [known, is_new] = numbers.try_emplace(node.get(), numbers.size());
  if (!is_new) {
    text.append("#").append(std::to_string(known->second)).append(" ");
    return;
  }
  text.append(name_of(node->op)).append(name_of(node->type.scalar)).append(hexadecimal(node->bits));
  text.append(node->name).append(" ");
  if (node->var && node->var->definition) describe(node->var->definition, numbers, text);
  if (node->array) text += node->array->name;
  if (node->array && node->array->buffer && node->array->buffer->address) {
    describe(node->array->buffer->address, numbers, text);
  }
  for (const ir::Expr& operand : node->operands) describe(operand, numbers, text);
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
  std::unordered_map<const ir::Node*, std::size_t> numbers;
  describe(value->definition, numbers, meaning);
  const auto digest = static_cast<std::uint32_t>(std::hash<std::string>()(meaning));
  return "LOFT_FIX_" + identifier(value->name) + "_" + hexadecimal(digest);
}

}  // namespace loft::emit
