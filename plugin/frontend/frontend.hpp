// Turns annotated loops, in one instantiation, into IR. Clang's AST ends here.
#pragma once

#include <span>
#include <vector>

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/Stmt.h>

#include "ir/nest.hpp"

namespace loft::frontend {

struct Settings {
  bool fold_tables = true;  // replace a constant table's element by its value where the subscript is constant
};

struct Lowered {
  std::vector<ir::Nest> nests;  // one for each loop, without a name; they share buffers and host variables
  /// `Op::Root` k is the address of `roots[k]`: a variable or binding of the enclosing function, a variable with
  /// static storage, or, for null, the object `*this`. A reference's address is that of what it refers to.
  std::vector<const clang::ValueDecl*> roots;
  /// Closure types that are read from host memory, at the offsets that Clang gives their captures.
  std::vector<const clang::CXXRecordDecl*> closures;
  bool has_extents = false;  // some buffer has the size that one loop's attribute gives it
};

/// Each of `loops` carries `[[loft::parallel]]` and lies in the body of `function`, which is no template pattern.
/// Throws `ir::UserError`, whose locations' handles are raw encodings of `clang::SourceLocation`.
Lowered lower(clang::ASTContext& context, const clang::FunctionDecl& function,
              std::span<const clang::AttributedStmt* const> loops, const Settings& settings);

}  // namespace loft::frontend
