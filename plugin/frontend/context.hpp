// What every part of the front end shares while it lowers one loop: the code made so far, the place in the user's
// source, and whether this attempt must be repeated.
//
// Lowering is optimistic. It assumes that a variable keeps its value in a loop, that a local object needs no
// subscripts, and so on. Where that proves false it notes the fact and starts again, until nothing new is learnt.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <clang/AST/ASTContext.h>

#include "frontend/code.hpp"
#include "frontend/frontend.hpp"

namespace loft::frontend {

/// Thrown to give up an attempt at once.
struct Restart {};

/// A loop that is being lowered as a loop, not unrolled.
struct OpenLoop {
  const clang::Stmt* source;
  int serial;
};

class Context {
 public:
  Context(clang::ASTContext& tree, const Settings& options) : ast(tree), settings(options) {}

  clang::ASTContext& ast;
  const Settings settings;
  Code code;
  std::vector<OpenLoop> loops;  // the parallel one first

  std::int64_t regions_with_addresses = 0;

  void begin_attempt();
  int attempt() const { return attempt_; }
  /// Records a fact that this attempt may have assumed false.
  void learn(bool& fact);
  void repeat_attempt() { repeat_ = true; }
  bool must_repeat() const { return repeat_; }

  /// One host variable for each distinct definition, so that equal values are seen to be equal, in all attempts.
  ir::Expr host_value(const std::string& name, const ir::Expr& definition);

  /// A subscript that is not constant would cost an object its registers. Restarts, if unrolling the innermost
  /// loop may help and has not been tried.
  void try_unrolling();
  std::map<const clang::Stmt*, bool> unrolls;  // loops that have been tried, and whether it worked

  /// Moves the current position for as long as it lives.
  class At {
   public:
    At(Context& context, clang::SourceLocation where);
    ~At() { context_.position_ = previous_; }
    At(const At&) = delete;
    At& operator=(const At&) = delete;

   private:
    Context& context_;
    clang::SourceLocation previous_;
  };

  void enter_call(const clang::FunctionDecl& callee);
  void leave_call() { calls_.pop_back(); }
  bool is_library(clang::SourceLocation where) const;
  bool in_library() const { return is_library(position_); }
  ir::Location locate(clang::SourceLocation where) const;
  /// The innermost position that is in the user's own code.
  ir::Location here() const;
  /// Throws an error at `here()`, with the chain of calls as notes.
  [[noreturn]] void refuse(const std::string& text) const;

 private:
  struct Call {
    const clang::FunctionDecl* callee;
    clang::SourceLocation from;
  };

  clang::SourceLocation position_;
  std::vector<Call> calls_;
  std::vector<ir::Var> host_values_;
  int attempt_ = 0;
  bool repeat_ = false;
};

}  // namespace loft::frontend
