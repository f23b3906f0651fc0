#include "emit/fortran/module.hpp"

#include <algorithm>

#include "emit/fortran/procedures.hpp"
#include "emit/fortran/tables.hpp"
#include "emit/text.hpp"
#include "emit/usage.hpp"
#include "ir/build.hpp"

namespace loft::emit::fortran {

using namespace ir;

namespace {

class Module {
 public:
  explicit Module(const Style& style) : unit_(style), publics_(style, 1), tables_(style, 1), procedures_(style, 1) {}

  std::string print(const std::string& hint, std::span<const Piece> pieces) {
    for (const Piece& piece : pieces) {
      for (const Kernel& kernel : piece.variant->kernels) {
        names_[&kernel] = {given_name(kernel.name), given_name(kernel.name + "_entry")};
      }
      const Variant& variant = *piece.variant;
      if (!unit_.style.embedded && !variant.condition && !variant.checking && variant.kernels.size() == 1) {
        names_[variant.kernels.data()].front = given_name(piece.nest->name);
      }
    }
    const std::string name = given_name(identifier(hint));
    for (const Piece& piece : pieces) print_piece(piece);

    Lines out(unit_.style);
    out.comment(
        "Fortran kernels. Compile with -ffp-contract=off, and under gfortran with "
        "-fno-strict-aliasing.");
    out.open("module " + name);
    print_specifications(out);
    out.gap();
    out.reopen("contains");
    out.append(unit_.helpers);
    out.append(procedures_);
    out.gap();
    out.close("end module " + name);
    return out.text();
  }

 private:
  /// The name itself wherever Fortran allows it, since programs will refer to it.
  std::string given_name(const std::string& name) {
    const bool legal = name.size() <= 63 && name[0] != '_' &&
                       (name.starts_with("loft_") || !is_reserved(plan::Target::Fortran, name, true));
    return legal && unit_.names.reserve(name) ? name : unit_.names.fresh(name);
  }

  void print_specifications(Lines& out) const {
    out.statements("use, intrinsic :: iso_c_binding\nimplicit none\nprivate");
    out.append(publics_);
    out.gap();
    if (unit_.needs_wide_kind) out.statement("integer, parameter :: loft_wide = selected_int_kind(38)");
    out.append(tables_);
    if (unit_.interfaces.text().empty()) return;
    out.gap();
    out.open("interface");
    out.append(unit_.interfaces);
    out.close("end interface");
  }

  void print_piece(const Piece& piece) {
    const Expr& disjoint = piece.variant->disjoint;
    for (const Kernel& kernel : piece.variant->kernels) {
      const Signature signature = signature_of(kernel);
      for (const ArrayRef& table : signature.tables) define_table(table);
      for (const auto& function : signature.functions) define_function(*function);
      const KernelNames& names = names_.at(&kernel);
      publics_.statement("public :: " + names.kernel + ", " + names.entry +
                         (names.front.empty() ? "" : ", " + names.front));
      procedures_.gap();
      if (unit_.style.comments) procedures_.comment(origin_of(*piece.nest, *piece.variant));
      print_kernel(unit_, procedures_, kernel, signature, names, disjoint && is_integer(disjoint, 1));
    }
  }

  void define_table(const ArrayRef& table) {
    const auto twin =
        std::ranges::find_if(defined_tables_, [&](const ArrayRef& other) { return same_table(*other, *table); });
    if (twin != defined_tables_.end()) return unit_.names.alias(table.get(), unit_.names.of(twin->get(), table->name));
    defined_tables_.push_back(table);
    print_table(unit_, tables_, *table);
  }

  /// Each variant has its own copy of a function, so copies are known by their text.
  void define_function(const Function& function) {
    Lines draft = procedures_.sibling();
    print_function(unit_, draft, function, "?" + identifier(function.name));
    std::string& name = functions_[draft.text()];
    if (name.empty()) {
      name = unit_.names.fresh(function.name);
      procedures_.gap();
      print_function(unit_, procedures_, function, name);
    }
    unit_.names.alias(&function, name);
  }

  Unit unit_;
  Lines publics_, tables_, procedures_;
  std::unordered_map<const Kernel*, KernelNames> names_;
  std::unordered_map<std::string, std::string> functions_;
  std::vector<ArrayRef> defined_tables_;
};

}  // namespace

std::string print_module(const std::string& name, std::span<const Piece> pieces, const Style& style) {
  return Module(style).print(name, pieces);
}

}  // namespace loft::emit::fortran
