// What an expression evaluates to while a loop is lowered. A pointer is known up to a few alternatives, each a
// region of memory and an offset into it, so no pointer reaches the IR.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include <clang/AST/Type.h>

#include "frontend/code.hpp"
#include "ir/ir.hpp"

namespace loft::frontend {

class Region;

/// A number of bytes: a constant plus multiples of integers. Keeping the factors apart lets an offset be divided
/// exactly by the size of what is accessed.
struct Offset {
  struct Term {
    ir::Expr index;
    std::int64_t scale;
  };
  std::int64_t constant = 0;
  std::vector<Term> terms;

  void add(const ir::Expr& index, std::int64_t scale);
  bool is_constant() const { return terms.empty(); }
  bool is_host() const;
  /// The largest divisor of `unit` that is certain to divide the offset.
  std::int64_t granularity(std::int64_t unit) const;
  /// The offset divided by `unit`, which must divide it at run time. A lone subscript keeps its type.
  ir::Expr in_units(std::int64_t unit) const;
};

/// One alternative of a pointer.
struct Target {
  Region* region = nullptr;  // null for the null pointer
  Offset offset;
  ir::Expr when;  // among the alternatives that are left; null for the last
  ir::Expr row;   // in a region of rows: the index of the row's pointer, or its value if it is never followed
  bool subscripted = false;  // reached by pointer arithmetic, and not only through members
  bool in_whole = false;     // stored by assigning a whole variable, of which it is a part
  int piece = 0;             // if set, access it in unsigned pieces of at most this size: it is packed or in a union
  const clang::FieldDecl* field = nullptr;  // the member that it points to
  std::string path;                         // the members that lead to it, as in ".pos.x"

  Target moved(std::int64_t bytes) const;
};

struct Pointer {
  std::vector<Target> targets;

  static Pointer to(Region* region) { return {{Target{.region = region}}}; }
  /// Pointer arithmetic.
  Pointer advanced(const ir::Expr& index, std::int64_t scale) const;
  Pointer moved(std::int64_t bytes) const;
};

/// The elements of a vector, or the parts of a `_Complex`.
using Lanes = std::vector<ir::Expr>;
using Value = std::variant<std::monostate, ir::Expr, Pointer, Lanes>;

/// An lvalue.
struct Place {
  Pointer at;
  clang::QualType type;
  const clang::FieldDecl* bit_field = nullptr;  // if set, `at` is the enclosing record
  std::vector<unsigned> swizzle;                // if set, `at` is the whole vector
};

/// Joins the values that several paths through the code produce.
class Merge {
 public:
  /// Make it before the paths part.
  explicit Merge(Code& code);
  void add(const Value& value);
  Value result();

 private:
  ir::Var declare(ir::Type type);
  /// The same value, valid after the paths have joined.
  ir::Expr carry_out(const ir::Expr& value);

  Code& code_;
  int point_, first_serial_;
  std::vector<ir::Var> scalars_;
  ir::Var which_;
  std::vector<Pointer> pointers_;
  bool has_lanes_ = false;
};

}  // namespace loft::frontend
