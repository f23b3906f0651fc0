// Walks a loop's AST, inlining every call, and emits IR. One attempt makes one `Lowerer`; its member functions
// are spread over this folder, one file for each kind of syntax.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include "frontend/lower/complex.hpp"
#include "frontend/memory/access.hpp"
#include "frontend/memory/locals.hpp"
#include "frontend/memory/tables.hpp"

namespace loft::frontend {

/// What outlasts an attempt.
struct Knowledge {
  Knowledge(clang::ASTContext& ast, const Settings& settings) : context(ast, settings) {}

  Context context;
  Host host{context};
  Locals locals{context};
  Tables tables{context};
  Complex complex{context};
  std::map<const clang::FunctionDecl*, std::unique_ptr<FunctionRegion>> function_pointers;
  std::map<const clang::FunctionDecl*, bool> must_inline;
  std::map<const clang::VarDecl*, bool> dead_outside;
  bool has_extents = false;
};

class Lowerer {
 public:
  Lowerer(Knowledge& knowledge, const clang::FunctionDecl& function);

  /// The loop's initialisation, then the loop as a `While`.
  ir::Block lower_parallel_loop(const clang::AttributedStmt& loop);

  std::vector<plan::Failure> failures;
  /// Helpers that have stayed functions.
  std::map<const clang::FunctionDecl*, std::shared_ptr<const ir::Function>> functions;

 private:
  using Arguments = llvm::ArrayRef<const clang::Expr*>;
  using Binder = std::function<Place(const clang::ParmVarDecl&, unsigned index)>;

  /// Where `break` or `continue` goes.
  struct Jump {
    static constexpr int loop = 0, forbidden = -1;
    int label;
    std::size_t live_objects;
  };
  struct Frame {
    const clang::FunctionDecl* function = nullptr;
    std::map<const clang::ValueDecl*, Place> variables;
    llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> captures;
    std::optional<Place> closure;
    std::optional<Pointer> self;
    std::optional<Place> result;  // of class type
    std::optional<Merge> returned;
    Value sole_result;
    int label = Jump::forbidden;
    std::size_t live_objects = 0;
    std::vector<Jump> breaks, continues;
    std::map<const clang::LabelDecl*, Jump> labels;  // those still ahead
    std::vector<Place> parameters;
  };
  struct LoopParts {
    const clang::Stmt *source, *init = nullptr;
    const clang::DeclStmt *condition_variable = nullptr, *element = nullptr;
    const clang::Expr *condition = nullptr, *step = nullptr;
    const clang::Stmt* body = nullptr;
    std::vector<const clang::Stmt*> range;
    std::vector<const clang::AttributedStmt*> attributes;
    bool tests_last = false;
  };

  // statements.cpp
  void statement(const clang::Stmt* source);
  void dispatch_statement(const clang::Stmt& source);
  void sequence(llvm::ArrayRef<const clang::Stmt*> statements);
  void declaration(const clang::VarDecl& variable);
  void if_statement(const clang::IfStmt& source);
  void switch_statement(const clang::SwitchStmt& source);
  void return_statement(const clang::ReturnStmt& source);
  void go_to(const clang::GotoStmt& source);
  void jump(const std::vector<Jump>& targets, const char* keyword);
  /// Destroys the objects that `build` creates.
  void lifetime(const std::function<void()>& build);
  void destroy_down_to(std::size_t count);
  void destroy(const Place& object);

  // loops.cpp
  static std::optional<LoopParts> parts_of(const clang::Stmt& source);
  ir::Hints hints_of(const LoopParts& parts);
  void apply_extents(const LoopParts& parts);
  void loop(const LoopParts& parts);
  std::vector<std::pair<Place, Place>> localise_iterators(const clang::Stmt* init);
  void repeat(const LoopParts& parts, const ir::Hints& hints);
  void unroll(const LoopParts& parts);
  ir::Expr loop_condition(const LoopParts& parts);
  void iteration(const LoopParts& parts, int break_label);

  // lvalues.cpp
  Place lvalue(const clang::Expr* source);
  Place named(const clang::ValueDecl& declared);
  Place outer_variable(const clang::VarDecl& variable);
  Place member(const clang::MemberExpr& source);
  Place subscript(const clang::ArraySubscriptExpr& source);
  /// `first + index`, for elements that may be arrays of variable length.
  Pointer advance(const Pointer& first, ir::Expr index, clang::QualType element, int sign = 1);
  Place swizzle(const clang::ExtVectorElementExpr& source);
  Place lvalue_cast(const clang::CastExpr& source);
  Place lvalue_operator(const clang::BinaryOperator& source);
  Place allocate(const void* origin, clang::QualType type, const std::string& name = "t", bool is_users = false);
  /// An lvalue itself; any other expression in a temporary.
  Place materialise(const clang::Expr* source);
  Pointer self();

  // rvalues.cpp
  Value rvalue(const clang::Expr* source);
  Value other_rvalue(const clang::Expr& source);
  ir::Expr scalar(const clang::Expr* source) { return std::get<ir::Expr>(rvalue(source)); }
  Pointer pointer(const clang::Expr* source) { return std::get<Pointer>(rvalue(source)); }
  Value value_in(const clang::Expr* lvalue);
  void discard(const clang::Expr* source);
  /// Looks through nodes that only wrap another.
  static const clang::Expr* unwrapped(const clang::Expr* source);
  Value conditional(const clang::AbstractConditionalOperator& source,
                    const std::function<Value(const clang::Expr*)>& arm);
  Value either(const ir::Expr& condition, const std::function<Value()>& then, const std::function<Value()>& otherwise);
  [[noreturn]] void unsupported(const clang::Stmt& source) const;

  // casts.cpp
  Value cast(const clang::CastExpr& source);
  Value convert(const Value& value, clang::QualType to);
  Pointer to_related_class(const Pointer& object, const clang::CastExpr& source);
  Value bit_cast(const clang::CastExpr& source);

  // operators.cpp
  Value unary(const clang::UnaryOperator& source);
  Value binary(const clang::BinaryOperator& source);
  Value operate(clang::BinaryOperatorKind op, const Value& left, const Value& right,
                const clang::BinaryOperator& source);
  Value pointer_operation(clang::BinaryOperatorKind op, const Value& left, const Value& right,
                          const clang::BinaryOperator& source);
  Value operand(const clang::Expr* source);
  Place assignment(const clang::BinaryOperator& source);
  /// Returns the place and its old value.
  std::pair<Place, Value> increment(const clang::UnaryOperator& source);
  ir::Expr three_way(const clang::BinaryOperator& source);

  // initialisers.cpp
  void initialise(const Place& place, const clang::Expr* source);
  void initialise_object(const Place& place, const clang::Expr& source);
  void initialise_from_list(const Place& place, Arguments values, const clang::Expr* filler,
                            const clang::FieldDecl* union_member);
  void construct(const Place& place, const clang::CXXConstructExpr& source);
  void run_initialisers(const clang::CXXConstructorDecl& constructor, const Place& object);
  Value placement_new(const clang::CXXNewExpr& source);

  // calls.cpp
  /// An lvalue comes back as its address, and an object in `result`.
  Value call(const clang::CallExpr& source, const Place* result = nullptr);
  const clang::FunctionDecl& callee_of(const clang::CallExpr& source);
  Binder binder_for(Arguments arguments);
  Value inline_call(const clang::FunctionDecl& callee, const std::optional<Pointer>& object, const Binder& bind,
                    const Place* result = nullptr);
  const clang::FunctionDecl& definition_of(const clang::FunctionDecl& callee) const;
  void enter_closure(const clang::CXXRecordDecl& closure);
  std::shared_ptr<const ir::Function> as_function(const clang::FunctionDecl& callee);

  // builtins.cpp
  std::optional<Value> builtin(const clang::FunctionDecl& callee, const clang::CallExpr& source);
  std::optional<Value> maths_with_pointers(llvm::StringRef name, const clang::CallExpr& source);
  Value memory_function(llvm::StringRef name, const clang::CallExpr& source);
  ir::Expr extreme_of_list(const clang::Expr& list, bool largest);
  void fail(const std::string& what);

  // atomics.cpp
  Value atomic(const clang::AtomicExpr& source);
  std::optional<Value> floating_atomic(const clang::FunctionDecl& callee, const clang::CallExpr& source);
  /// `name` is that of the operation, as in `fetch_add` or `add_fetch`.
  Value update_atomically(llvm::StringRef name, const Pointer& at, const ir::Expr& operand);
  /// Returns the old value.
  ir::Expr update_atomically(const Pointer& at, ir::Scalar type, const ir::Atomic& operation);

  Frame& frame() { return frames_.back(); }

  Knowledge& knowledge_;
  Context& context_;
  Code& code_;
  Memory memory_;
  std::deque<Frame> frames_;
  std::vector<Place> live_objects_;  // those whose destructors do something
  std::map<const clang::OpaqueValueExpr*, Place> opaque_values_;
  std::map<const clang::VarDecl*, Place> outer_variables_;
  std::vector<ir::Expr> array_indices_;
  const clang::Stmt* parallel_loop_ = nullptr;
  int point_ = 0;                                              // where the current statement's objects are declared
  int body_point_ = 0;                                         // the top of the parallel loop's body; 0 outside it
  std::vector<std::pair<const clang::Stmt*, int>> unrolling_;  // open unrolled loops, and their trips so far
};

/// Whether destroying an object of this type runs any statement.
bool has_destructor_code(clang::QualType type);

}  // namespace loft::frontend
