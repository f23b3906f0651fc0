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
  KernelPrinter(Unit& unit, const Kernel& kernel, const Signature& signature, const KernelNames& names, bool disjoint)
      : unit_(unit),
        scope_(unit.names),
        kernel_(kernel),
        signature_(signature),
        names_(names),
        usage_(kernel.body),
        disjoint_(disjoint) {
    for (const ArrayRef& array : signature.arrays)
      dummies_.push_back(unit.names.bind(array.get(), usage_.hint_for(*array)));
    for (const Var& value : signature.values) dummies_.push_back(unit.names.bind(value.get(), value->name));
  }

  void print_kernel(Lines& out) {
    Declarations declarations;
    for (const Var& value : signature_.values)
      declarations.emplace_back(type_of(value->type) + ", value", name_of(value));
    for (const ArrayRef& array : signature_.arrays) {
      declarations.emplace_back(attributes_of(array), name_of(array) + "(" + assumed_size(shape_of(array)) + ")");
    }
    print_procedure(unit_, out, head(names_.kernel, dummies_, kernel_.name), declarations, kernel_.body,
                    "end subroutine " + names_.kernel);
  }

  void print_entry(Lines& out) {
    const std::string arguments = unit_.names.fresh("arguments");
    Declarations declarations = {{"type(c_ptr), intent(in)", arguments + "(*)"}};
    std::vector<std::string> values, arrays;
    const auto next = [&] { return arguments + "(" + std::to_string(arrays.size() + values.size() + 1) + ")"; };
    for (const ArrayRef& array : signature_.arrays) {
      declarations.emplace_back(type_of(array->element) + ", pointer, contiguous", name_of(array) + "(:)");
      arrays.push_back("call c_f_pointer(" + first_element(shape_of(array), next()) + ", " + name_of(array) + ", [1])");
    }
    for (const Var& value : signature_.values) {
      declarations.emplace_back(type_of(value->type) + ", pointer", name_of(value));
      values.push_back("call c_f_pointer(" + next() + ", " + name_of(value) + ")");
    }
    out.open(head(names_.entry, {dummies_.empty() ? "" : arguments}, kernel_.name + "_entry"));
    if (!dummies_.empty()) print_declarations(out, declarations);
    out.gap();
    for (const std::string& line : values) out.statement(line);
    for (const std::string& line : arrays) out.statement(line);
    out.statement("call " + names_.kernel + "(" + join(dummies_) + ")");
    out.close("end subroutine " + names_.entry);
  }

  /// Each array begins at C++'s element 0.
  void print_front(Lines& out) {
    Declarations declarations;
    std::vector<std::string> dummies;
    for (const ArrayRef& array : signature_.arrays) {
      const std::vector<std::string> colons(shape_of(array).leading.size() + 1, ":");
      dummies.push_back(name_of(array));
      declarations.emplace_back(attributes_of(array), name_of(array) + "(" + join(colons) + ")");
    }
    std::vector<std::string> actuals = dummies;
    for (const Var& value : signature_.values) {
      const auto is_first = [&](const Shape& shape) { return shape.first && shape.first->var == value; };
      actuals.push_back(std::ranges::any_of(kernel_.shapes, is_first) ? "0_c_int64_t" : name_of(value));
      if (actuals.back() != name_of(value)) continue;
      dummies.push_back(name_of(value));
      declarations.emplace_back(type_of(value->type) + ", value", name_of(value));
    }
    out.open(head(names_.front, dummies, names_.front));
    print_declarations(out, declarations);
    out.gap();
    out.statement("call " + names_.kernel + "(" + join(actuals) + ")");
    out.close("end subroutine " + names_.front);
  }

 private:
  static std::string head(const std::string& name, const std::vector<std::string>& dummies, const std::string& label) {
    return "subroutine " + name + "(" + join(dummies) + ") bind(C, name=\"" + label + "\")";
  }

  const std::string& name_of(const ArrayRef& array) const { return unit_.names.of(array.get(), array->name); }
  const std::string& name_of(const Var& var) const { return unit_.names.of(var.get(), var->name); }

  Shape shape_of(const ArrayRef& array) const {
    const auto found = std::ranges::find(kernel_.shapes, array, &Shape::array);
    return found == kernel_.shapes.end() ? Shape{array} : *found;
  }

  std::string attributes_of(const ArrayRef& array) const {
    const ArrayUse use = usage_.of(array);
    const bool may_overlap = use.aliased || (array->space == Space::Global && !disjoint_);
    return type_of(array->element) + (use.written ? ", intent(inout)" : ", intent(in)") +
           (may_overlap ? ", target" : "");
  }

  std::string assumed_size(const Shape& shape) {
    const int base = unit_.style.fortran_lower_bound;
    const std::string from = base == 1 ? "" : "0:";
    std::vector<std::string> each;
    each.reserve(shape.leading.size() + 1);
    for (const Expr& extent : shape.leading) each.push_back(from + offset_text_of(unit_, extent, base - 1));
    each.push_back((shape.first ? offset_text_of(unit_, shape.first, base) + ":" : from) + "*");
    return join(each);
  }

  std::string first_element(const Shape& shape, const std::string& address) {
    if (!shape.first) return address;
    Expr bytes = shape.first * size_of(shape.array->element);
    for (const Expr& extent : shape.leading) bytes = bytes * extent;
    return "transfer(transfer(" + address + ", 0_c_intptr_t) + " + text_of(unit_, bytes) + ", c_null_ptr)";
  }

  Unit& unit_;
  Names::Scope scope_;
  const Kernel& kernel_;
  const Signature& signature_;
  const KernelNames& names_;
  Usage usage_;
  bool disjoint_;
  std::vector<std::string> dummies_;
};

}  // namespace

void print_kernel(Unit& unit, Lines& out, const Kernel& kernel, const Signature& signature, const KernelNames& names,
                  bool disjoint) {
  KernelPrinter printer(unit, kernel, signature, names, disjoint);
  printer.print_kernel(out);
  out.gap();
  printer.print_entry(out);
  if (names.front.empty()) return;
  out.gap();
  printer.print_front(out);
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
