#include "emit/fortran/procedures.hpp"

#include <algorithm>

#include "emit/fortran/expressions.hpp"
#include "emit/fortran/statements.hpp"
#include "emit/text.hpp"
#include "emit/usage.hpp"
#include "ir/build.hpp"

namespace loft::emit::fortran {

using namespace ir;

namespace {

using Declarations = std::vector<std::pair<std::string, std::string>>;

void print_procedure(Unit& unit, Lines& out, const std::string& head, const Declarations& dummies, const Block& body,
                     const std::string& end) {
  Locals locals(unit, body);
  Lines executable = out.sibling(1);
  print_body(unit, locals, executable, body);
  out.open((locals.needs_stack() ? "recursive " : "") + head);
  print_declarations(out, dummies);
  locals.print(out);
  out.gap();
  out.append(executable);
  out.close(end);
}

class KernelPrinter {
 public:
  KernelPrinter(Unit& unit, const Kernel& kernel, const Signature& signature)
      : unit_(unit), scope_(unit.names), kernel_(kernel), signature_(signature), usage_(kernel.body) {
    for (const ArrayRef& array : signature.arrays)
      dummies_.push_back(unit.names.bind(array.get(), usage_.hint_for(*array)));
    VarSet needed;
    for_each_node(kernel.body, [&](const Expr& node) { needed.insert(node->var); });
    for (const Shape& shape : kernel.shapes) {
      if (shape.first) needed.insert(shape.first->var);
    }
    for (const Var& value : signature.values) {
      const std::string& name = unit.names.bind(value.get(), value->name);
      if (!needed.contains(value)) continue;
      dummies_.push_back(name);
      values_.emplace_back(type_of(value->type) + ", value", name);
    }
  }

  void print_subroutine(Lines& out, const std::string& name, bool disjoint) {
    Declarations declarations = values_;
    for (const ArrayRef& array : signature_.arrays) {
      const ArrayUse use = usage_.of(array);
      const Shape* shape = shape_of(array);
      const bool may_overlap = use.aliased || (array->space == Space::Global && !disjoint);
      declarations.emplace_back(type_of(array->element) + (use.written ? ", intent(inout)" : ", intent(in)") +
                                    (shape ? ", contiguous" : "") + (may_overlap ? ", target" : ""),
                                name_of(array) + "(" + dimensions_of(shape) + ")");
    }
    print_procedure(unit_, out, head(name, join(dummies_), kernel_.name), declarations, kernel_.body,
                    "end subroutine " + name);
  }

  void print_entry(Lines& out, const KernelNames& names) {
    const std::string arguments = unit_.names.fresh("arguments");
    Declarations declarations = {{"type(c_ptr), intent(in)", arguments + "(*)"}};
    std::vector<std::string> values, arrays;
    const auto next = [&] { return arguments + "(" + std::to_string(arrays.size() + values.size() + 1) + ")"; };
    for (const ArrayRef& array : signature_.arrays) {
      const Shape* shape = shape_of(array);
      const std::vector<std::string> colons(shape ? shape->leading.size() + 1 : 1, ":");
      declarations.emplace_back(type_of(array->element) + ", pointer, contiguous",
                                name_of(array) + "(" + join(colons) + ")");
      arrays.push_back(association(array, next()));
    }
    for (const Var& value : signature_.values) {
      const std::string& name = unit_.names.of(value.get(), value->name);
      declarations.emplace_back(type_of(value->type) + ", pointer", name);
      values.push_back("call c_f_pointer(" + next() + ", " + name + ")");
    }
    out.open(head(names.entry, dummies_.empty() ? "" : arguments, kernel_.name + "_entry"));
    if (!dummies_.empty()) print_declarations(out, declarations);
    out.gap();
    for (const std::string& line : values) out.statement(line);
    for (const std::string& line : arrays) out.statement(line);
    out.statement("call " + names.kernel + "(" + join(dummies_) + ")");
    out.close("end subroutine " + names.entry);
  }

 private:
  static std::string head(const std::string& name, const std::string& dummies, const std::string& label) {
    return "subroutine " + name + "(" + dummies + ") bind(C, name=\"" + label + "\")";
  }

  const std::string& name_of(const ArrayRef& array) const { return unit_.names.of(array.get(), array->name); }

  const Shape* shape_of(const ArrayRef& array) const {
    const auto found = std::ranges::find(kernel_.shapes, array, &Shape::array);
    return found == kernel_.shapes.end() ? nullptr : &*found;
  }

  /// Assumed shape, or assumed size for the runtime's own arrays and for rows.
  std::string dimensions_of(const Shape* shape) {
    const int base = unit_.style.fortran_lower_bound;
    if (!shape) return base == 1 ? "*" : "0:*";
    std::vector<std::string> each(shape->leading.size() + 1, base == 1 ? ":" : "0:");
    if (shape->first) each.back() = offset_text_of(unit_, shape->first, base) + ":";
    return join(each);
  }

  std::string association(const ArrayRef& array, std::string address) {
    const Shape* shape = shape_of(array);
    if (!shape) return "call c_f_pointer(" + address + ", " + name_of(array) + ", [1])";
    std::vector<std::string> extents;
    extents.reserve(shape->leading.size() + 1);
    for (const Expr& extent : shape->leading) extents.push_back(exact_text_of(unit_, extent));
    extents.push_back(exact_text_of(unit_, shape->count));
    if (shape->first) {
      Expr bytes = shape->first * size_of(array->element);
      for (const Expr& extent : shape->leading) bytes = bytes * extent;
      address = "transfer(transfer(" + address + ", 0_c_intptr_t) + " + text_of(unit_, bytes) + ", c_null_ptr)";
    }
    return "call c_f_pointer(" + address + ", " + name_of(array) + ", [" + join(extents) + "])";
  }

  Unit& unit_;
  Names::Scope scope_;
  const Kernel& kernel_;
  const Signature& signature_;
  Usage usage_;
  std::vector<std::string> dummies_;
  Declarations values_;
};

}  // namespace

void print_kernel(Unit& unit, Lines& out, const Kernel& kernel, const Signature& signature, const KernelNames& names,
                  bool disjoint) {
  KernelPrinter printer(unit, kernel, signature);
  printer.print_subroutine(out, names.kernel, disjoint);
  out.gap();
  printer.print_entry(out, names);
}

void print_function(Unit& unit, Lines& out, const Function& function, const std::string& name) {
  const Names::Scope scope(unit.names);
  unit.names.alias(function.result->var.get(), name);
  Declarations declarations;
  std::vector<std::string> dummies;
  for (const Var& var : function.parameters) {
    dummies.push_back(unit.names.bind(var.get(), var->name));
    declarations.emplace_back(type_of(var->type) + ", value", dummies.back());
  }
  print_procedure(unit, out, "pure " + type_of(function.result->type) + " function " + name + "(" + join(dummies) + ")",
                  declarations, function.body, "end function " + name);
}

}  // namespace loft::emit::fortran
