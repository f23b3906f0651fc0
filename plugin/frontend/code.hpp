// The IR under construction.
//
// Expressions that the front end holds read only variables that never change, so they stay valid whatever is
// emitted after them. `simplify` removes the temporaries that this costs.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "ir/ir.hpp"

namespace loft::frontend {

class Code {
 public:
  /// Dropped if the code is unreachable.
  void emit(ir::Stmt stmt);
  /// The value that an expression has now.
  ir::Expr snapshot(const ir::Expr& value, const std::string& name = "t");
  /// The same value, cheap to use many times.
  ir::Expr share(const ir::Expr& value, const std::string& name = "t");

  /// Collects code that may not run, or may run again. What it says of variables is forgotten at its end.
  ir::Block branch(const std::function<void()>& build);
  /// The same for code that runs at least once.
  ir::Block body(const std::function<void()>& build);
  /// For the part of a loop's body that follows its test.
  void conditionally(const std::function<void()>& build);
  void emit_if(const ir::Expr& condition, const std::function<void()>& then,
               const std::function<void()>& otherwise = {});

  /// Emits code that `leave` can jump out of. `build` receives the label.
  void scope(const std::function<void(int)>& build);
  void leave(int label);
  /// Whether control gets from the start of that scope to here on every path.
  bool is_straight_from(int label) const;

  bool is_reachable() const { return reachable_; }
  /// Whether some iteration may not get here.
  bool is_conditional() const;

  /// Marks this point as one where declarations can be added later.
  int declaration_point();
  void declare_at(int point, ir::Stmt declaration);

  /// Calls `forget` once the code emitted up to now may have been skipped.
  void on_merge(std::function<void()> forget) { log_.push_back(std::move(forget)); }

  /// Builds code apart from the current code, and completes it.
  ir::Block apart(const std::function<void()>& build);
  std::size_t size() const { return size_; }

 private:
  struct OpenScope {
    int label;
    std::size_t depth;
    bool left = false, ended = false;
    std::size_t log_when_left = 0;
  };

  void forget_since(std::size_t mark);
  void insert_declarations(ir::Block& block);

  std::deque<ir::Block> blocks_;
  std::vector<ir::Block> declarations_;
  std::vector<OpenScope> scopes_;
  std::vector<std::function<void()>> log_;
  std::size_t size_ = 0;
  int labels_ = 0, branches_ = 0;
  bool reachable_ = true;
};

}  // namespace loft::frontend
