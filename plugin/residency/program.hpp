// Which functions to instrument: those that run parallel loops or talk to other processes, and those that call them.
//
// Instrumenting changes text, so the choice is made once for all the instantiations of a template.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/DenseSet.h>

namespace loft::residency {

/// The functions that share one body in the source.
struct Routine {
  std::vector<const clang::FunctionDecl*> instances;
  std::vector<const clang::Expr*> calls;  // calls and constructions outside parallel loops, in all instances
  bool supported = true;                  // guard variables can be put in it
  bool instrumented = false;
  bool launches = false;
  bool resident = false;
  bool trusted = true;  // a call is sure to reach this text, and not another file's copy of it
};

class Program {
 public:
  explicit Program(clang::ASTContext& context);

  clang::ASTContext& context() const { return context_; }
  /// In the order of their locations.
  const std::map<clang::SourceLocation, Routine>& routines() const { return routines_; }
  /// The outermost parallel loops, in all instances.
  const std::vector<const clang::AttributedStmt*>& parallel_loops() const { return parallel_loops_; }

  /// Null unless the function is instrumented.
  const Routine* instrumented(const clang::FunctionDecl& function) const;
  /// Whether it is a call, in `[[loft::resident]]` code, of a function in another file.
  bool crosses_files(const clang::Expr& call) const { return crossing_.contains(&call); }
  /// Whether the code may put data on the device or pass it to another process. Acquires cannot be hoisted over it.
  bool launches(const clang::Stmt* code) const;
  /// Whether some call binds a temporary object to this reference parameter of a definition.
  bool binds_temporary(const clang::ParmVarDecl& parameter) const { return temporaries_.contains(&parameter); }
  bool overloads_address_of() const { return overloads_address_of_; }

  /// The symbol that a file defines to say that its definition of `function` is instrumented.
  std::string marker(const clang::FunctionDecl& function) const;

 private:
  class Collector;

  const Routine* find(const clang::FunctionDecl& function) const;
  Routine* routine_of(const clang::FunctionDecl* function);
  void scan(const clang::Stmt* code, Routine& routine, bool resident);
  bool spread_residency(const clang::Expr& call);
  void propagate();
  void adopt_callbacks(const clang::Stmt* code, const clang::FunctionDecl& caller);
  bool reaches(const Routine& from, const Routine& to, llvm::DenseSet<const Routine*>& seen);
  void find_temporaries(const clang::Expr& call);

  clang::ASTContext& context_;
  std::map<clang::SourceLocation, Routine> routines_;
  std::vector<const clang::AttributedStmt*> parallel_loops_;
  std::vector<const clang::Expr*> resident_calls_;
  llvm::DenseSet<const clang::Expr*> crossing_;
  llvm::DenseSet<clang::SourceLocation> left_to_other_files_;  // bodies with an instance that is `extern template`
  llvm::DenseSet<const clang::ParmVarDecl*> temporaries_;
  bool overloads_address_of_ = false;
};

bool is_parallel(const clang::Stmt& statement);
/// `[[loft::touches]]` on a statement, or on the variables that it declares.
std::vector<const clang::AnnotateAttr*> touches_of(const clang::Stmt& statement);
/// The declaration of the function that has `[[loft::touches]]`, or null.
const clang::FunctionDecl* declaration_with_touches(const clang::FunctionDecl& function);

/// Of a call or a construction. Null if it is indirect.
const clang::FunctionDecl* callee_of(const clang::Expr& call);
/// Those that go with the callee's parameters: without an implicit object.
llvm::ArrayRef<const clang::Expr*> arguments_of(const clang::Expr& call);
/// The children that run when it does: not the body of a lambda.
llvm::SmallVector<const clang::Stmt*> parts_of(const clang::Stmt& code);

/// Whether another file may have a copy of the definition, and the linker choose that.
bool has_other_copies(const clang::FunctionDecl& function);
/// Whether a marker can speak for it.
bool can_have_marker(const clang::FunctionDecl& function);
bool is_pack(const clang::ValueDecl& variable);

}  // namespace loft::residency
