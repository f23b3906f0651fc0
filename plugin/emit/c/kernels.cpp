#include "emit/c/kernels.hpp"

#include "emit/c/expressions.hpp"
#include "emit/c/statements.hpp"
#include "emit/types.hpp"

namespace loft::emit::c {

using namespace ir;
using plan::Target;

namespace {

/// `head(parameters)tail`, on one line if it fits, and otherwise with a line for each parameter.
void print_list(Writer& out, const std::string& head, const std::vector<std::string>& items, const std::string& tail) {
  const std::string whole = head + "(" + join(items) + ")" + tail;
  if (out.margin() + whole.size() <= line_limit || items.empty()) return out.line(whole);
  out.open(head + "(");
  out.indent();
  for (const std::string& item : items) out.line(item + (&item == &items.back() ? ")" + tail : ","));
  out.outdent();
  out.outdent();
}

/// Views of one memory in several types must not be told apart by type.
std::string element_type(Unit& unit, const Array& array, const ArrayUse& use) {
  const Scalar element = storage_of(array.element);
  std::string type = unit.type(element);
  if (!use.punned || size_of(element) == 1) return type;
  std::string name = "loft_aliased_" + short_name(element);
  unit.define(name, "typedef " + type + " __attribute__((may_alias)) " + name + ";");
  return name;
}

std::string restriction(Unit& unit, const Array& array, const Usage& usage, const ArrayUse& use,
                        const std::string& restricted) {
  // A compiler may move a restricted access across a barrier.
  const bool shared_between_threads = use.atomic || (use.written && usage.barriers && use.read);
  if (use.aliased || shared_between_threads) return "";
  const std::string word = array.space == Space::Global ? restricted : std::string(unit.dialect.restricted);
  return word.empty() ? word : word + " ";
}

std::string kernel_head(Unit& unit, const Kernel& kernel) {
  std::vector<std::string> extents;
  extents.reserve(3);
  for (const Expr& threads : kernel.threads) extents.push_back(code_of(unit, threads).at(Precedence::Unary));
  if (extents.empty()) extents.emplace_back("1");
  std::string bounds = join(extents, " * ");
  if (kernel.resident) bounds += ", " + text_of(unit, kernel.resident);
  extents.resize(3, "1");
  return fill(unit.dialect.kernel, {{'0', bounds}, {'1', join(extents)}});
}

void print_entry(Unit& unit, Writer& out, const Kernel& kernel, const Signature& signature) {
  std::vector<std::string> arguments;
  const auto next = [&] { return "arguments[" + std::to_string(arguments.size()) + "]"; };
  while (arguments.size() < signature.arrays.size()) arguments.push_back(next());
  for (const Var& value : signature.values) {
    arguments.push_back("*(const " + unit.type(storage_of(value->type.scalar)) + "*)" + next());
  }
  out.gap();
  out.open("void " + kernel.name + "_entry(void* const* arguments) {");
  if (arguments.empty()) out.line("(void)arguments;");
  print_list(out, kernel.name, arguments, ";");
  out.close("}");
}

}  // namespace

void print_kernel(Unit& unit, Writer& out, const Kernel& kernel, const Signature& signature,
                  const std::string& restricted) {
  const Names::Scope scope(unit.names);
  const Usage usage(kernel.body);
  if (!unit.is(Target::C)) unit.negations = Negations(kernel.body);
  for (const ArrayRef& array : signature.arrays) unit.names.bind(array.get(), usage.hint_for(*array));
  for (const Var& value : signature.values) unit.names.bind(value.get(), value->name);

  std::vector<std::string> parameters, views;
  for (const ArrayRef& array : signature.arrays) {
    const ArrayUse use = usage.of(array);
    const std::string name = unit.names.of(array.get(), array->name);
    const std::string qualifiers = unit.space_of(*array) + (use.written ? "" : "const ");
    const std::string pointer = qualifiers + element_type(unit, *array, use) + "*";
    const std::string restrict_word = restriction(unit, *array, usage, use, restricted);
    if (!unit.is(Target::OpenCl)) {
      parameters.push_back(pointer + " " + restrict_word + name);
      continue;
    }
    const std::string base = unit.names.fresh(name + "_base"), offset = unit.names.fresh(name + "_offset");
    parameters.push_back(qualifiers + "char* " + restrict_word + base + ", long " + offset);
    views.push_back(pointer + " " + name + " = (" + pointer + ")(" + base + " + " + offset + ");");
  }
  std::vector<Fixable> fixable;
  for (const Var& value : signature.values) {
    parameters.push_back(unit.type(storage_of(value->type.scalar)) + " " + unit.names.of(value.get(), value->name));
    if (std::string macro = fixing_macro(value); unit.style.embedded && !macro.empty())
      fixable.push_back({value, std::move(macro)});
  }
  if (parameters.empty() && !unit.is(Target::Cuda)) parameters.emplace_back("void");

  if (!unit.is(Target::C)) out.line(kernel_head(unit, kernel));
  print_list(out, (unit.is(Target::C) ? kernel_head(unit, kernel) + " " : "") + kernel.name, parameters, " {");
  out.indent();
  for (const std::string& view : views) out.line(view);
  print_body(unit, out, kernel.body, usage, fixable);
  out.close("}");
  if (unit.is(Target::C)) print_entry(unit, out, kernel, signature);
}

void print_function(Unit& unit, Writer& out, const Function& function) {
  const std::string name = unit.names.of(&function, function.name);
  const Names::Scope scope(unit.names);
  if (!unit.is(Target::C)) unit.negations = Negations(function.body, function.parameters);
  std::vector<std::string> parameters;
  parameters.reserve(function.parameters.size());
  for (const Var& var : function.parameters) {
    const bool used = uses(function.body, var) || uses(function.result, var);
    parameters.push_back((used ? "" : "__attribute__((unused)) ") + unit.type(var->type) + " " +
                         unit.names.bind(var.get(), var->name));
  }
  if (parameters.empty()) parameters.emplace_back("void");
  print_list(out, std::string(unit.dialect.function) + unit.type(function.result->type) + " " + name, parameters, " {");
  out.indent();
  print_body(unit, out, function.body, Usage(function.body));
  out.code("return " + text_of(unit, function.result) + ";");
  out.close("}");
}

}  // namespace loft::emit::c
