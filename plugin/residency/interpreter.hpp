// Runs one host statement symbolically, through every function whose definition is visible, to find what it does
// to memory. Whatever it does not understand becomes a step that synchronises, on the paths that reach it.
//
// An expression evaluates to its address if it is a glvalue and to its value if it is a scalar. One of class type is
// built in the `slot` that it is given.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include "residency/exposure.hpp"
#include "residency/program.hpp"
#include "residency/summary.hpp"
#include "residency/trace.hpp"

namespace loft::residency {

struct Invocation {
  const clang::FunctionDecl* callee = nullptr;  // null if the call is indirect
  const clang::Expr* site = nullptr;            // null if the compiler made it up
  Term self = none;
  std::vector<Term> arguments;  // the address, for a reference or an object of class type
  Term slot = none;

  /// Of the argument, without its reference.
  clang::QualType type(std::size_t index) const;
  bool by_reference(std::size_t index) const;
  llvm::StringRef name() const;
};

class Interpreter {
 public:
  /// For statements in the body of `function`. Make one for each summary.
  Interpreter(const Program& program, Exposure& exposure, const clang::FunctionDecl& function);

  Summary statement(const clang::Stmt& code, bool copied_again = false);
  /// All that a range `for` does but its body.
  Summary header(const clang::CXXForRangeStmt& loop);
  /// For `std::vector<T> copy = original;`, what makes the copy again on the device. If `statement` is told so,
  /// it lets the host copy stale bytes.
  Summary copy_again(const clang::VarDecl& copy);

  enum class Death : std::uint8_t {
    Certain,
    Possible,  // the variable may live on, so nothing is lost
    Moved,     // what it owns has gone elsewhere
  };
  /// If `condition` is not empty, it is C++ that tells whether the variable dies at all.
  Summary death(const clang::VarDecl& variable, Death how, const std::string& condition = "");

  // For the models of library functions.
  const clang::ASTContext& context() const { return context_; }
  Trace& trace() { return trace_; }
  Term size(clang::QualType type);
  Term invoke(const Invocation& call);
  void destroy(Term address, clang::QualType type);
  void copy_object(Term to, Term from, clang::QualType type);
  /// Runs `body` on the address of each element.
  void for_each(Term begin, Term end, clang::QualType element, llvm::function_ref<void(Term)> body);
  /// Runs `body` any number of times.
  void repeat(llvm::function_ref<void()> body);
  /// Control does not come back.
  void leave();
  /// The result of a call of which nothing is known.
  Term unknown_result(const Invocation& call);
  /// Whether the call is the one that `copy_again` stands for.
  bool is_copied_again(const Invocation& call) const { return call.site && call.site == copied_again_; }
  bool posts_own_requests = false;

 private:
  struct Frame {
    const clang::FunctionDecl* function = nullptr;
    std::map<const clang::ValueDecl*, Term> variables;  // addresses
    Term self = none;
    bool self_is_closure = false;
    Term slot = none, result = none;
    Term returned = Terms::no, broken = Terms::no, continued = Terms::no;  // the paths that have jumped
    int returns = 0, continues = 0;
  };
  struct Cleanup {
    Term address;
    clang::QualType type;
    Term guard;
  };
  struct Loop {
    llvm::function_ref<Term()> condition;
    llvm::function_ref<void()> body, increment;
  };
  class LoopRunner;

  // interpreter.cpp
  Summary finish();
  bool die(const clang::ValueDecl& dying, clang::QualType type, Death how);
  Frame& frame() { return frames_.back(); }
  Term unsupported(const std::string& reason);
  bool proceeds();

  // statements.cpp
  void run(const clang::Stmt* code);
  void run_scoped(const clang::Stmt* code);
  void run_full(const clang::Expr* code);
  void run_attributed(const clang::Stmt& code);
  void run_return(const clang::ReturnStmt& code);
  void run_switch(const clang::SwitchStmt& code);
  void run_loop(const clang::Stmt& code, bool with_body = true);
  void declare(const clang::VarDecl& variable);
  Term test(const clang::Expr* condition);
  void branch(Term condition, llvm::function_ref<void()> then, llvm::function_ref<void()> otherwise);
  void clean_up(std::vector<Cleanup>& cleanups, std::size_t remaining);

  // loops.cpp
  void iterate(const Loop& loop);

  // expressions.cpp
  Term evaluate(const clang::Expr* code, Term slot = none);
  Term evaluate_wrapper(const clang::Expr& code, Term slot);
  Term value(const clang::Expr* code);
  Term constant(const clang::Expr& code);
  Term load(const clang::Expr& place, Term address);
  void store(const clang::Expr& place, Term address, Term value);
  Term convert(const clang::CastExpr& code, Term slot);
  Term wrap(Term value, clang::QualType type);
  Term unary(const clang::UnaryOperator& code);
  Term binary(const clang::BinaryOperator& code, Term slot);
  Term assign(const clang::BinaryOperator& code);
  Term arithmetic(clang::BinaryOperatorKind op, Term a, Term b, clang::QualType left, clang::QualType right);
  Term conditional(const clang::ConditionalOperator& code, Term slot);
  Term subscript(const clang::ArraySubscriptExpr& code);
  Term part_of_value(const clang::Expr& whole);

  // objects.cpp
  Term field(Term object, const clang::FieldDecl& member);
  Term base(Term object, clang::QualType derived, const clang::CXXBaseSpecifier& specifier);
  void initialise(Term address, clang::QualType type, const clang::Expr* value);
  void initialise_field(Term object, const clang::FieldDecl& member, const clang::Expr* value);
  void initialise_parts(Term slot, clang::QualType type, llvm::ArrayRef<clang::Expr*> values);
  void initialise_members(const clang::CXXConstructorDecl& constructor);
  void zero(Term address, clang::QualType type);
  Term materialise(const clang::MaterializeTemporaryExpr& code);
  Term make_closure(const clang::LambdaExpr& code, Term slot);
  Term allocate(const clang::CXXNewExpr& code);
  void deallocate(const clang::CXXDeleteExpr& code);
  void destroy_parts(Term address, const clang::CXXRecordDecl& record);

  // variables.cpp
  Term variable(const clang::ValueDecl& declaration);
  Term self();
  std::optional<Term> captured(const clang::ValueDecl* declaration);
  Term outer_variable(const clang::ValueDecl& declaration);
  Term named_variable(const clang::ValueDecl& declaration);
  std::optional<Term> mirror_closure(const clang::VarDecl& closure);
  std::string name_of(const clang::ValueDecl& declaration) const;
  Term address_argument(const std::string& name, clang::QualType type, bool is_private);

  // calls.cpp
  Term call(const clang::Expr& code, Term slot);
  bool evaluate_object(const clang::CallExpr& code, Invocation& call);
  Term invoke_trivial(const Invocation& call);
  Term inline_call(const Invocation& call, const clang::FunctionDecl& definition);
  void enter(const Invocation& call, const clang::FunctionDecl& declaration);
  Term call_instrumented(const Invocation& call, std::size_t older_cleanups);
  bool hand_over(const Invocation& call, std::size_t index);
  bool dies_quietly(Term address, clang::QualType type);
  Term call_opaque(const Invocation& call, const std::string& reason);
  void touch(const std::vector<const clang::AnnotateAttr*>& attributes);
  void touch_arguments(const Invocation& call, bool arrays_too);
  void resume_after(const clang::Expr& code);

  const Program& program_;
  Exposure& exposure_;
  const clang::ASTContext& context_;
  const clang::FunctionDecl& function_;
  Trace trace_;
  Terms& terms_ = trace_.terms;
  std::vector<Frame> frames_;
  std::vector<Cleanup> scope_cleanups_, expression_cleanups_;
  llvm::DenseMap<const clang::ValueDecl*, Term> outer_variables_;
  llvm::DenseSet<const clang::ValueDecl*> inner_statics_;
  llvm::DenseSet<const clang::CXXRecordDecl*> being_destroyed_;
  int work_ = 0, throws_ = 0;
  bool trusting_ = false, has_trusted_ = false;  // under `[[loft::touches]]`
  bool through_closure_ = false;                 // variables are named that the statement does not name itself
  const clang::Expr* top_ = nullptr;             // the statement, or its one variable's initialiser
  const clang::Expr* copied_again_ = nullptr;
  Term declared_ = none;  // that variable
  int calls_ = 0;
  bool calls_surely_ = true, temporaries_ = false;
  std::optional<std::size_t> first_late_step_;
};

/// The vector that a variable is initialised as a copy of, if it has a plain name and its elements are flat.
const clang::Expr* copied_vector(const clang::VarDecl& variable);

}  // namespace loft::residency
