#include "frontend/code.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::frontend {

using namespace ir;

void Code::emit(Stmt stmt) {
  if (!reachable_) return;
  reachable_ = !stmt.as<Break>() && !stmt.as<Leave>();
  blocks_.back().push_back(std::move(stmt));
  ++size_;
}

Expr Code::snapshot(const Expr& value, const std::string& name) {
  if (is_host(value)) return value;
  const Var copy = temporary(value->type, name);
  emit(Declare{copy, value});
  return ref(copy);
}

Expr Code::share(const Expr& value, const std::string& name) {
  return value->op == Op::Variable ? value : snapshot(value, name);
}

Block Code::body(const std::function<void()>& build) {
  const std::size_t mark = log_.size();
  const bool was_reachable = reachable_;
  blocks_.emplace_back();
  build();
  Block block = std::move(blocks_.back());
  blocks_.pop_back();
  reachable_ = was_reachable;
  forget_since(mark);
  return block;
}

void Code::conditionally(const std::function<void()>& build) {
  ++branches_;
  build();
  --branches_;
}

Block Code::branch(const std::function<void()>& build) {
  return body([&] { conditionally(build); });
}

void Code::emit_if(const Expr& condition, const std::function<void()>& then, const std::function<void()>& otherwise) {
  if (const auto decided = as_integer(condition)) {
    if (const auto& taken = *decided ? then : otherwise) taken();
    return;
  }
  Block first = branch(then);
  emit(If{condition, std::move(first), otherwise ? branch(otherwise) : Block{}});
}

void Code::scope(const std::function<void(int)>& build) {
  const std::size_t start = blocks_.back().size();
  scopes_.push_back({++labels_, blocks_.size()});
  build(scopes_.back().label);
  const OpenScope scope = scopes_.back();
  scopes_.pop_back();
  reachable_ = reachable_ || scope.ended;
  if (!scope.left) return;

  Block& block = blocks_.back();
  Block inside(std::make_move_iterator(block.begin() + start), std::make_move_iterator(block.end()));
  block.erase(block.begin() + start, block.end());
  block.emplace_back(Scope{scope.label, std::move(inside)});
  reachable_ = true;
  forget_since(scope.log_when_left);
}

void Code::leave(int label) {
  if (!reachable_) return;
  OpenScope& scope = *std::ranges::find(scopes_, label, &OpenScope::label);
  if (is_straight_from(label)) {
    // Nothing more is emitted in the scope, so there is nothing to jump over.
    scope.ended = true;
    reachable_ = false;
    return;
  }
  if (!scope.left) scope.log_when_left = log_.size();
  scope.left = true;
  emit(Leave{label});
}

bool Code::is_straight_from(int label) const {
  const auto scope = std::ranges::find(scopes_, label, &OpenScope::label);
  return scope->depth == blocks_.size() && std::ranges::none_of(scope, scopes_.end(), &OpenScope::left);
}

bool Code::is_conditional() const { return branches_ > 0 || std::ranges::any_of(scopes_, &OpenScope::left); }

// A point is an empty scope with a negative label.
int Code::declaration_point() {
  declarations_.emplace_back();
  const int point = int(declarations_.size());
  emit(Scope{-point, {}});
  return point;
}

void Code::declare_at(int point, Stmt declaration) { declarations_[point - 1].push_back(std::move(declaration)); }

Block Code::apart(const std::function<void()>& build) {
  Block block = body(build);
  insert_declarations(block);
  return block;
}

void Code::forget_since(std::size_t mark) {
  for (std::size_t k = mark; k < log_.size(); ++k) log_[k]();
}

void Code::insert_declarations(Block& block) {
  Block result;
  for (Stmt& stmt : block) {
    for (Block* inner : blocks_of(stmt)) insert_declarations(*inner);
    if (const auto* scope = stmt.as<Scope>(); scope && scope->label < 0) {
      append(result, std::move(declarations_[-scope->label - 1]));
    } else {
      result.push_back(std::move(stmt));
    }
  }
  block = std::move(result);
}

}  // namespace loft::frontend
