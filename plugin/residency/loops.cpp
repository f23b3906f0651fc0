// The interpreter's loops. A loop is run once for all its iterations, with a `Counter` for their number.
//
// Trial runs come first. They find the scalars that the loop changes, and among them those that move by a constant
// step, whatever the syntax: counters, pointers and iterators alike. The others are unknown within the loop.
#include <map>

#include "residency/interpreter.hpp"

namespace loft::residency {

class Interpreter::LoopRunner {
 public:
  LoopRunner(Interpreter& interpreter, const Loop& loop) : interpreter_(interpreter), loop_(loop) {}

  void run() {
    trace_.enter_loop();
    while (find_more_changes()) continue;
    bool exact = !pass_.jumps;
    const Term trips = count_trips(pass_.condition, exact);
    set_cells(trips == none ? terms_.unknown() : terms_.counter(trips));
    const Term holds = loop_.condition();
    const Term runs = trips == none ? holds : terms_.less(Terms::no, trips);
    run_body(exact ? runs : terms_.both(runs, terms_.unknown()));
    if (trips != none) {
      set_cells(trips);
      loop_.condition();
    }
    trace_.leave_loop();
    if (trips == none || !exact) set_cells(terms_.unknown());
    for (const auto& [place, one] : carried_) {
      Term& value = trace_.cells()[place].value;
      value = terms_.select(entry_, terms_.given(entry_, value), one.before.value);
    }
    trace_.guard = pass_.leaves ? terms_.both(entry_, terms_.unknown()) : entry_;
  }

 private:
  struct Carried {
    Trace::Cell before;
    Term symbol = none;  // its value at the top of an iteration, in a trial
    Term step = none;
  };
  struct Pass {
    Term condition = Terms::yes;
    Term end = Terms::no;  // the guard under which another iteration follows
    bool leaves = false;   // by return, throw or goto
    bool jumps = false;    // that, or by break
  };

  Pass run_body(Term runs) {
    const auto frame = [&]() -> Frame& { return interpreter_.frame(); };
    const int exits = interpreter_.throws_ + frame().returns;
    const Term broken = std::exchange(frame().broken, Terms::no);
    const Term continued = std::exchange(frame().continued, Terms::no);
    const Term start = trace_.guard = terms_.both(entry_, runs);
    if (start != Terms::no) loop_.body();
    Pass pass{.condition = runs, .leaves = interpreter_.throws_ + frame().returns != exits};
    pass.jumps = pass.leaves || frame().broken != Terms::no;
    trace_.guard = pass.jumps ? terms_.either(trace_.guard, frame().continued) : start;
    if (trace_.guard != Terms::no) loop_.increment();
    pass.end = std::exchange(trace_.guard, entry_);
    frame().broken = broken, frame().continued = continued;
    return pass;
  }

  bool find_more_changes() {
    const Trace::Cells saved = trace_.cells();
    const std::size_t steps = trace_.steps.size();
    for (auto& [place, one] : carried_) trace_.cells()[place] = {one.symbol = terms_.unknown(), one.before.type};
    pass_ = run_body(loop_.condition());
    const Trace::Cells before = trace_.completed(saved);
    const std::size_t known = carried_.size();
    for (const auto& [place, cell] : trace_.cells()) {
      if (place.first >= first_term_ && !trace_.is_outer(place.first)) continue;
      if (const auto one = carried_.find(place); one != carried_.end()) {
        const bool steady = cell.type == one->second.before.type;
        one->second.step = steady ? step_of(terms_.given(pass_.end, cell.value), one->second) : none;
      } else if (const auto old = before.find(place); old == before.end()) {
        carried_[place] = {{terms_.unknown(), cell.type}};
      } else if (old->second != cell) {
        carried_[place] = {old->second};
      }
    }
    trace_.cells() = before;
    trace_.forget_steps_from(steps);
    return carried_.size() != known;
  }

  bool is_invariant(Term term) const { return !terms_.varies_since(term, first_term_); }

  /// `next - symbol`, if that is the same in every iteration.
  Term step_of(Term next, const Carried& one) {
    if (next == one.symbol) return Terms::no;
    const Node node = terms_[next];
    if (node.op == Op::Convert && std::abs(node.n) == one.before.type.bytes && one.before.type.bytes == 4) {
      const Term step = step_of(node.a, one);
      return step == none ? none : terms_.apply(Op::Convert, step, none, -4);
    }
    if (node.op != Op::Add && node.op != Op::Offset) return none;
    const bool on_left = is_invariant(node.b);
    const Term inner = on_left || is_invariant(node.a) ? step_of(on_left ? node.a : node.b, one) : none;
    return inner == none ? none : terms_.add(inner, on_left ? node.b : node.a);
  }

  /// How much the term grows in each iteration, if that is the same in all.
  Term rate(Term term) {
    if (is_invariant(term)) return Terms::no;
    for (const auto& [place, one] : carried_)
      if (one.symbol == term) return one.step;
    const Node node = terms_[term];
    if (node.op == Op::Natural || (node.op == Op::Convert && std::abs(node.n) >= 4)) return rate(node.a);
    if (node.op != Op::Add && node.op != Op::Offset && node.op != Op::Multiply) return none;
    const Term a = rate(node.a), b = rate(node.b);
    if (a == none || b == none) return none;
    if (node.op != Op::Multiply) return terms_.add(a, b);
    return is_invariant(node.b) ? terms_.multiply(a, node.b) : is_invariant(node.a) ? terms_.multiply(node.a, b) : none;
  }

  /// The iterations until `low` reaches `high + slack`.
  Term trips_until(Term low, Term high, Word slack, bool either_way) {
    const Term low_rate = rate(low), high_rate = rate(high);
    if (low_rate == none || high_rate == none || low_rate == high_rate) return none;
    std::map<Term, Term> initial;
    for (const auto& [place, one] : carried_) initial[one.symbol] = terms_.given(entry_, one.before.value);
    const Term first = terms_.substitute(low, initial);
    const Term distance = terms_.add(terms_.subtract(terms_.substitute(high, initial), first), terms_.constant(slack));
    const Term step = terms_.subtract(low_rate, high_rate);
    if (step == Terms::yes && terms_.value(distance) >= 0) return distance;
    return terms_.apply(Op::Trips, distance, step, either_way);
  }

  /// At most; `none` if the condition sets no limit.
  Term count_trips(Term condition, bool& exact) {
    const Node node = terms_[condition];
    if (node.op == Op::Less) return trips_until(node.a, node.b, 0, false);
    if (node.op == Op::And) {
      exact = false;
      const Term trips = count_trips(node.a, exact);
      return trips != none ? trips : count_trips(node.b, exact);
    }
    if (node.op != Op::Equal || node.n != 1) return none;
    const Node negated = terms_[node.a];
    if (negated.op == Op::Less) return trips_until(negated.b, negated.a, 1, false);
    return negated.op == Op::Equal && negated.n == 0 ? trips_until(negated.a, negated.b, 0, true) : none;
  }

  /// Gives the scalars that the loop changes their values at the top of an iteration.
  void set_cells(Term iteration) {
    for (const auto& [place, one] : carried_) {
      const Scalar type = one.before.type;
      Term value = terms_.unknown();
      if (one.step != none && (one.step != Terms::no || !pass_.jumps)) {
        const Term start = terms_.given(entry_, one.before.value), moved = terms_.multiply(iteration, one.step);
        value = type.kind == Scalar::Kind::Pointer ? terms_.offset(start, moved) : terms_.add(start, moved);
        if (type.kind == Scalar::Kind::Unsigned) value = terms_.apply(Op::Convert, value, none, type.code());
      }
      trace_.cells()[place] = {value, type};
    }
  }

  Interpreter& interpreter_;
  const Loop& loop_;
  Trace& trace_ = interpreter_.trace_;
  Terms& terms_ = trace_.terms;
  const Term entry_ = trace_.guard;
  const int first_term_ = terms_.size();
  std::map<Trace::Place, Carried> carried_;
  Pass pass_;
};

void Interpreter::iterate(const Loop& loop) {
  if (proceeds()) LoopRunner(*this, loop).run();
}

void Interpreter::repeat(llvm::function_ref<void()> body) {
  iterate({[&] { return terms_.unknown(); }, body, [] {}});
}

void Interpreter::for_each(Term begin, Term end, clang::QualType element, llvm::function_ref<void(Term)> body) {
  if (begin == end) return;
  const Term cursor = trace_.new_object();
  const auto current = [&] { return trace_.peek(cursor, {}); };
  trace_.poke(cursor, {}, begin);
  iterate({[&] { return terms_.less(current(), end); }, [&] { body(current()); },
           [&] { trace_.poke(cursor, {}, terms_.offset(current(), size(element))); }});
}

}  // namespace loft::residency
