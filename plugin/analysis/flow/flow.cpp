#include "analysis/flow/flow.hpp"

#include <algorithm>
#include <utility>

#include "analysis/facts.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::analysis {
namespace {

using namespace ir;
using Form = Recurrence::Form;

/// A variable, or the storage of an array.
using Place = const void*;

struct Written {
  Place place;
  Var var;  // null for an array
  Location at;
};

/// What the blocks write and do not declare, in order.
std::vector<Written> written_by(const std::vector<const Block*>& blocks) {
  std::vector<Written> written;
  std::unordered_set<Place> seen;
  const auto note = [&](Place place, const Var& var, Location at) {
    if (seen.insert(place).second) written.push_back({place, var, at});
  };
  for (const Block* block : blocks) {
    for_each_stmt(*block, [&](const Stmt& stmt) {
      if (const auto* s = stmt.as<Declare>()) seen.insert(s->var.get());
      if (const auto* s = stmt.as<DeclareArray>()) seen.insert(storage_of(s->array));
      if (const auto* s = stmt.as<Assign>()) note(s->var.get(), s->var, s->at);
      if (const auto* s = stmt.as<Store>()) note(storage_of(s->array), nullptr, s->at);
      if (const auto* s = stmt.as<Atomic>()) {
        note(storage_of(s->array), nullptr, s->at);
        if (s->previous) note(s->previous.get(), s->previous, s->at);
      }
    });
  }
  return written;
}

class Executor {
 public:
  explicit Executor(Flow& flow) : flow_(flow), graph_(flow.graph) {}

  /// `source` is null for a `While`.
  void run_loop(const For* source, const Block& body) {
    const Expr begin = source ? value(source->begin) : nullptr, end = source ? value(source->end) : nullptr;
    Frame frame{.written = written_by({&body}), .guards = guards_.size()};
    const std::vector<Expr> entry = snapshot(frame.written);
    FlowLoop& loop = flow_.loops.emplace_back();
    loop = {.source = source, .parent = frame_ ? frame_->loop : nullptr, .first = graph_.size()};
    frame.loop = &loop;
    loop.control = graph_.opaque(Scalar::Bool);
    if (source) {
      values_[source->counter.get()] = loop.counter = graph_.counter(begin, end);
      graph_.add_input(loop.control, loop.counter);
    }
    for (const Written& item : frame.written) {
      values_[item.place] = item.var ? graph_.opaque(item.var->type) : graph_.memory();
    }
    const std::vector<Expr> before = snapshot(frame.written);

    Frame* const outer = std::exchange(frame_, &frame);
    const bool continues = run(body);
    frame_ = outer;

    std::vector<Expr> after = continues ? snapshot(frame.written) : frame.exits.back();
    for (std::size_t k = frame.exits.size(); k-- > 0;) after = merge(loop.exits[k], frame.exits[k], after);
    close(loop, frame.written, entry, before, after);
  }

 private:
  struct Frame {
    FlowLoop* loop = nullptr;
    std::vector<Written> written;
    std::size_t guards = 0;                // how many lie outside the loop
    std::vector<std::vector<Expr>> exits;  // the values of `written` at each break
  };

  void close(FlowLoop& loop, const std::vector<Written>& written, const std::vector<Expr>& entry,
             const std::vector<Expr>& before, const std::vector<Expr>& after) {
    std::vector<Carry> carries;
    for (std::size_t k = 0; k < written.size(); ++k) {
      if (written[k].var) carries.push_back({written[k].var, entry[k], before[k], after[k], written[k].at});
    }
    loop.recurrences = classify(graph_, carries, loop.first);
    for (std::size_t k = 0; k < loop.recurrences.size(); ++k) summarise(loop, k);
    // Only now, so that classifying saw a single iteration.
    for (std::size_t k = 0; loop.parent && k < written.size(); ++k) {
      for (const Expr& input : {entry[k], after[k], loop.control}) graph_.add_input(before[k], input);
      if (!written[k].var) values_[written[k].place] = graph_.memory({before[k]});
    }
  }

  /// Gives the members their values after the loop, in a form that lets an outer loop see the same recurrence.
  void summarise(const FlowLoop& loop, std::size_t number) {
    const Recurrence& recurrence = loop.recurrences[number];
    const std::vector<Expr> before = recurrence.values(&Carry::before);
    std::vector<Expr> inputs = recurrence.form == Form::Other
                                   ? before
                                   : graph_.frontier(recurrence.values(&Carry::after), graph_.dependents(before));
    inputs.push_back(loop.control);
    std::vector<Expr> parts;
    for (std::size_t k = 0; k < before.size(); ++k) {
      parts.push_back(graph_.opaque(before[k]->type, inputs));
      flow_.origins[before[k]] = flow_.origins[parts[k]] = {&loop, number, k};
    }
    const std::vector<Expr> results = after_loop(loop, recurrence, parts, graph_.opaque(Scalar::Bool, inputs));
    for (std::size_t k = 0; k < before.size(); ++k)
      values_[recurrence.members[k].var.get()] = graph_.intern(results[k]);
  }

  std::vector<Expr> after_loop(const FlowLoop& loop, const Recurrence& recurrence, const std::vector<Expr>& parts,
                               Expr taken) {
    const std::vector<Expr> entry = recurrence.values(&Carry::entry);
    if (recurrence.form == Form::Other) return parts;
    if (recurrence.form == Form::Selection) {
      NodeMap roles;
      for (std::size_t k = 0; k < parts.size(); ++k) {
        roles[recurrence.members[k].before] = entry[k];
        roles[recurrence.challenger[k]] = parts[k];
      }
      taken = both(taken, graph_.replace(recurrence.wins, roles));
    } else if (recurrence.form != Form::Last) {
      return merge_folds(recurrence, entry, parts);
    } else if (recurrence.every_iteration) {
      taken = loop.source ? less(loop.counter->operands[0], loop.counter->operands[1]) : boolean(true);
    }
    return merge(graph_.intern(taken), parts, entry);
  }

  std::vector<Expr> snapshot(const std::vector<Written>& written) {
    std::vector<Expr> values;
    for (const Written& item : written) {
      Expr& value = values_[item.place];
      if (!value) value = item.var ? graph_.intern(ref(item.var)) : graph_.memory();
      values.push_back(value);
    }
    return values;
  }

  void restore(const std::vector<Written>& written, const std::vector<Expr>& values) {
    for (std::size_t k = 0; k < written.size(); ++k) values_[written[k].place] = values[k];
  }

  std::vector<Expr> merge(const Expr& condition, std::vector<Expr> then, const std::vector<Expr>& otherwise) {
    for (std::size_t k = 0; k < then.size(); ++k) {
      if (then[k] == otherwise[k] || undefined_.contains(otherwise[k])) continue;
      if (undefined_.contains(then[k])) {
        then[k] = otherwise[k];
      } else if (is_memory(then[k])) {
        const std::pair sides{then[k], otherwise[k]};
        then[k] = graph_.memory({sides.first, sides.second});
        joins_[then[k]] = sides;
      } else {
        then[k] = graph_.intern(select(condition, then[k], otherwise[k]));
      }
    }
    return then;
  }

  /// Whether the end can be reached.
  bool run(const Block& block) {
    const std::size_t outer_guards = guards_.size();
    const bool continues = std::ranges::all_of(block, [this](const Stmt& stmt) { return run(stmt); });
    guards_.resize(outer_guards);
    return continues;
  }

  bool run(const Stmt& stmt) {
    stmt_ = &stmt;
    if (const auto* s = stmt.as<If>()) return run_branch(*s);
    if (const auto* s = stmt.as<Declare>()) {
      values_[s->var.get()] = s->value ? value(s->value) : *undefined_.insert(graph_.opaque(s->var->type)).first;
    }
    if (const auto* s = stmt.as<DeclareArray>()) values_[storage_of(s->array)] = graph_.memory();
    if (const auto* s = stmt.as<Assign>()) values_[s->var.get()] = value(s->value);
    if (const auto* s = stmt.as<Store>()) run_store(*s);
    if (const auto* s = stmt.as<Atomic>()) run_atomic(*s);
    if (const auto* s = stmt.as<For>()) run_loop(s, s->body);
    if (const auto* s = stmt.as<While>()) run_loop(nullptr, s->body);
    if (stmt.as<Fail>()) add_effect({.kind = Effect::Kind::Fail});
    if (!stmt.as<Break>()) return true;
    Expr condition = boolean(true);
    for (std::size_t k = frame_->guards; k < guards_.size(); ++k) condition = both(condition, guards_[k]);
    frame_->loop->exits.push_back(graph_.intern(condition));
    graph_.add_input(frame_->loop->control, frame_->loop->exits.back());
    frame_->exits.push_back(snapshot(frame_->written));
    return false;
  }

  /// The values where a condition holds that an earlier branch has tested too.
  static std::vector<Expr> given(const Expr& condition, std::vector<Expr> values) {
    for (Expr& value : values) {
      if (value->op == Op::Select && value->operands[0] == condition) value = value->operands[1];
    }
    return values;
  }

  bool run_branch(const If& branch) {
    const Expr condition = value(branch.condition), opposite = graph_.intern(negation(condition));
    const std::vector<Written> written = written_by({&branch.then, &branch.otherwise});
    const std::vector<Expr> entry = snapshot(written);
    restore(written, given(condition, entry));
    guards_.push_back(condition);
    const bool then_continues = run(branch.then);
    const std::vector<Expr> then = snapshot(written);
    restore(written, entry);
    guards_.back() = opposite;
    const bool otherwise_continues = run(branch.otherwise);
    if (then_continues && otherwise_continues) {
      guards_.pop_back();
      restore(written, merge(condition, then, snapshot(written)));
    } else if (then_continues) {
      guards_.back() = condition;  // for the rest of the block
      restore(written, then);
    }
    return then_continues || otherwise_continues;
  }

  void run_store(const Store& store) {
    const Expr stored = value(store.value), old = contents(store.array, value(store.index), stored->type.lanes);
    Effect effect = access(Effect::Kind::Store, old, store.at);
    effect.value = stored;
    effect.old = old;
    const Effect& added = add_effect(std::move(effect));
    Expr& memory = values_.at(storage_of(store.array));
    const Expr previous = std::exchange(memory, graph_.memory({memory, added.outcome}));
    flow_.stores[memory] = {&added, previous};
  }

  void run_atomic(const Atomic& atomic) {
    Effect effect = access(Effect::Kind::Atomic, contents(atomic.array, value(atomic.index), 1), atomic.at);
    const Expr expected = atomic.expected ? value(atomic.expected) : effect.index;
    effect.value = graph_.opaque(atomic.array->element, {atomic.value ? value(atomic.value) : expected, expected});
    const Effect& added = add_effect(std::move(effect));
    Expr& memory = values_.at(storage_of(atomic.array));
    memory = graph_.memory({memory, added.outcome});
    if (atomic.previous) values_[atomic.previous.get()] = graph_.opaque(atomic.previous->type, {memory});
  }

  static Effect access(Effect::Kind kind, const Expr& load, Location at) {
    return {.kind = kind,
            .array = load->array,
            .index = load->operands[0],
            .size = plan::size_of(load->type.scalar) * load->type.lanes,
            .at = at};
  }

  const Effect& add_effect(Effect effect) {
    effect.stmt = stmt_;
    effect.guards = guards_;
    effect.loop = frame_->loop;
    if (effect.kind != Effect::Kind::Load) {
      std::vector<Expr> inputs = guards_;
      if (effect.array) inputs.insert(inputs.end(), {effect.index, effect.value});
      for (const FlowLoop* loop = effect.loop; loop; loop = loop->parent) inputs.push_back(loop->control);
      effect.outcome = graph_.opaque(Scalar::Bool, inputs);
    }
    return flow_.effects.emplace_back(std::move(effect));
  }

  Expr contents(const ArrayRef& array, const Expr& index, int lanes) {
    Expr plain = graph_.intern(load(array, index, lanes));
    const auto memory = values_.find(storage_of(array));
    if (memory == values_.end()) return plain;
    int budget = 128;
    const Effect read = access(Effect::Kind::Load, plain, {});
    return graph_.intern(
        rebuild(plain, {read.index, last_change(memory->second, read.byte_offset(), read.size, budget)}));
  }

  /// Steps back over the stores that cannot have touched these bytes.
  Expr last_change(const Expr& memory, const Polynomial& offset, int size, int& budget) const {
    if (--budget < 0) return memory;
    if (const auto join = joins_.find(memory); join != joins_.end()) {
      const Expr then = last_change(join->second.first, offset, size, budget);
      return then == last_change(join->second.second, offset, size, budget) ? then : memory;
    }
    const auto found = flow_.stores.find(memory);
    if (found == flow_.stores.end()) return memory;
    const auto& [store, previous] = found->second;
    if (may_overlap(store->byte_offset(), store->size, offset, size, true)) return memory;
    return last_change(previous, offset, size, budget);
  }

  Expr value_under(const Expr& guard, const Expr& expr) {
    guards_.push_back(graph_.intern(guard));
    Expr result = value(expr);
    guards_.pop_back();
    return result;
  }

  /// After `if (c) t = x`, `t` is plainly `x` wherever `c` holds.
  Expr resolved(Expr node) {
    while (node->op == Op::Select) {
      const bool then = std::ranges::count(guards_, node->operands[0]) > 0;
      if (!then && std::ranges::count(guards_, graph_.intern(negation(node->operands[0]))) == 0) break;
      node = node->operands[then ? 1 : 2];
    }
    return node;
  }

  Expr value(const Expr& expr) {
    if (expr->operands.empty()) {
      const auto found = expr->op == Op::Variable ? values_.find(expr->var.get()) : values_.end();
      return found == values_.end() ? graph_.intern(expr) : resolved(found->second);
    }
    std::vector<Expr> operands{value(expr->operands[0])};
    if (expr->op == Op::Load) return run_load(expr, operands[0]);
    for (std::size_t k = 1; k < expr->operands.size(); ++k) {
      if (!as_choice(expr)) {
        operands.push_back(value(expr->operands[k]));
      } else {
        const bool holds = k == 1 && expr->op != Op::Or;
        operands.push_back(value_under(holds ? operands[0] : negation(operands[0]), expr->operands[k]));
      }
    }
    return graph_.intern(rebuild(expr, std::move(operands)));
  }

  Expr run_load(const Expr& source, const Expr& index) {
    const Expr loaded = contents(source->array, index, source->type.lanes);
    if (!frame_) return loaded;
    Effect effect = access(Effect::Kind::Load, loaded, source->at);
    effect.source = source;
    effect.value = loaded;
    add_effect(std::move(effect));
    return loaded;
  }

  Flow& flow_;
  Graph& graph_;
  std::unordered_map<Place, Expr> values_;
  std::unordered_map<Expr, std::pair<Expr, Expr>> joins_;
  NodeSet undefined_;
  std::vector<Expr> guards_;
  Frame* frame_ = nullptr;
  const Stmt* stmt_ = nullptr;
};

}  // namespace

Polynomial Effect::byte_offset() const { return polynomial_of(index) * plan::size_of(array->element); }

std::vector<Expr> Effect::counters() const {
  std::vector<Expr> result;
  for (const FlowLoop* around = loop; around; around = around->parent) {
    if (around->counter) result.insert(result.begin(), around->counter);
  }
  return result;
}

Flow::Flow(const For& loop) { Executor(*this).run_loop(&loop, loop.body); }

}  // namespace loft::analysis
