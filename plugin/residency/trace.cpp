#include "residency/trace.hpp"

#include <algorithm>
#include <limits>

#include <llvm/Support/SaveAndRestore.h>

namespace loft::residency {
namespace {

constexpr Word lowest = std::numeric_limits<Word>::min();

bool writes(Op op) { return op == Op::Write || op == Op::Copy || op == Op::Fill; }

}  // namespace

Term Trace::argument(const std::string& text, unsigned flags) {
  const auto index = std::ranges::find(arguments, text) - arguments.begin();
  if (index == std::ssize(arguments)) arguments.push_back(text);
  return terms.make({.op = Op::Argument, .n = index, .flags = flags});
}

Term Trace::value_argument(const std::string& text) { return argument(text, 0); }

Term Trace::address_argument(const std::string& text, bool is_private) {
  const Term address = argument(text, Node::Safe);
  if (is_private) private_.insert(address);
  return address;
}

Term Trace::new_object() {
  const Term object = terms.object();
  born_under_[object] = guard;
  return object;
}

Term Trace::outer_object(const std::map<Word, Cell>& contents) {
  const Term object = terms.object();
  outer_.insert(object);
  for (const auto& [offset, cell] : contents) cells_[{object, offset}] = initial_[{object, offset}] = cell;
  return object;
}

bool Trace::is_inner(Term pointer) const {
  const Node& node = terms[pointer];
  if (node.op == Op::Select) return is_inner(node.b) || is_inner(node.c);
  return born_under_.contains(terms.split(pointer).first);
}

bool Trace::is_followed(Term pointer) const {
  const Term base = terms.split(pointer).first;
  return terms.is_object(base) || terms[base].op == Op::Fresh;
}

std::vector<Term> Trace::contents(Term object) const {
  std::vector<Term> values;
  for (auto at = cells_.lower_bound({object, lowest}); at != cells_.end() && at->first.first == object; ++at) {
    values.push_back(at->second.value);
  }
  return values;
}

bool Trace::distribute(Term address, llvm::function_ref<void(Term)> code) {
  const Node choice = terms[address];
  if (choice.op != Op::Select) return false;
  under(choice.a, [&] { code(terms.given(guard, choice.b)); });
  under(terms.negate(choice.a), [&] { code(terms.given(guard, choice.c)); });
  return true;
}

Term Trace::private_variable(Term address) const {
  while (terms[address].op == Op::Offset || terms[address].op == Op::Within) address = terms[address].a;
  return private_.contains(address) ? address : none;
}

Term Trace::peek(Term address, Scalar type, unsigned flags) {
  if (const Node choice = terms[address]; choice.op == Op::Select) {
    const Term first = peek(choice.b, type, flags);
    return terms.select(choice.a, first, peek(choice.c, type, flags));
  }
  const auto [base, offset] = terms.split(address);
  if (is_followed(base)) {
    const auto found = terms.value(offset) ? cells_.find({base, *terms.value(offset)}) : cells_.end();
    return found != cells_.end() && found->second.type == type ? terms.given(guard, found->second.value)
                                                               : terms.unknown();
  }
  if (terms[base].op == Op::Argument && terms.value(offset)) flags |= terms[base].flags;
  // A load in a loop goes before it, and the runtime checks that the loop leaves it alone. `guard` keeps it apart
  // from the same load after a store.
  return terms.make({.op = Op::Load,
                     .a = address,
                     .b = in_loop() ? loop_start_ : after_last_write_,
                     .n = type.code(),
                     .guard = writes_,
                     .loop = in_loop() ? loop_ : 0,
                     .flags = flags});
}

void Trace::clobber(Term address, Term bytes) {
  const auto [object, offset] = terms.split(address);
  other_effects |= !born_under_.contains(object);
  const auto first = terms.value(offset), count = terms.value(bytes);
  for (auto at = cells_.lower_bound({object, lowest}); at != cells_.end() && at->first.first == object; ++at) {
    const Word start = at->first.second;
    Cell& cell = at->second;
    if (!first || !count || (start < *first + *count && *first < start + cell.type.bytes)) {
      cell.value = terms.select(guard, terms.unknown(), cell.value);
    }
  }
}

void Trace::poke(Term address, Scalar type, Term value) {
  if (guard == Terms::no || distribute(address, [&](Term one) { poke(one, type, value); })) return;
  const auto [object, offset] = terms.split(address);
  const Term bytes = terms.constant(type.bytes);
  if (!is_followed(object)) {
    if (type.kind == Scalar::Kind::Real || in_loop()) return;
    return access({.op = Op::Write, .a = address, .b = bytes, .c = value, .flags = Node::Quiet});
  }
  if (!terms.is_object(object) || !terms.value(offset)) return clobber(address, bytes);
  const Place place{object, *terms.value(offset)};
  const auto old = cells_.find(place);
  Term before = old != cells_.end() && old->second.type == type ? old->second.value : none;
  // An earlier store on the same paths is dead.
  if (before != none && terms[before].op == Op::Select && terms[before].a == guard) before = terms[before].c;
  clobber(address, bytes);
  const auto born = born_under_.find(object);
  const bool on_all_paths = born != born_under_.end() && born->second == guard;
  if (before == none) before = terms.unknown();
  cells_[place] = {on_all_paths ? value : terms.select(guard, value, before), type};
}

Term Trace::load(Term address, Scalar type) {
  read(address, terms.constant(type.bytes));
  return peek(address, type);
}

void Trace::store(Term address, Scalar type, Term value) {
  if (distribute(address, [&](Term one) { store(one, type, value); })) return;
  if (is_followed(address) && !terms.is_fresh(address, Origin::Node)) return poke(address, type, value);
  const Term known = type.kind == Scalar::Kind::Real ? none : value;
  access({.op = Op::Write, .a = address, .b = terms.constant(type.bytes), .c = known, .flags = Node::Certain});
}

void Trace::copy(Term to, Term from, Term bytes, unsigned flags) {
  const auto is_plain = [&](Term address) {
    return !is_followed(address) && terms[address].op != Op::Select && private_variable(address) == none;
  };
  if (is_plain(to) && is_plain(from)) return access({.op = Op::Copy, .a = to, .b = bytes, .c = from, .flags = flags});
  read(from, bytes);
  overwrite(to, bytes);
}

void Trace::access(Node step) {
  const auto retry = [&](Term one) {
    step.a = one;
    access(step);
  };
  if (guard == Terms::no || step.b == Terms::no || distribute(step.a, retry)) return;
  if (terms.is_fresh(step.a, Origin::Node)) add({.op = Op::Scalar});
  if (is_followed(step.a)) {
    if (writes(step.op)) clobber(step.a, step.b);
    return;
  }
  if (step.a == Terms::no) return;
  const Term variable = private_variable(step.a);
  if (variable == none || step.op == Op::Complete) return add(step);
  if (!writes(step.op)) return;
  other_effects = true;
  if (step.op != Op::Write) step = {.op = Op::Write, .a = step.a, .b = step.b};
  step.flags |= Node::Quiet;
  add(step);
  steps.back().private_variable = variable;
}

void Trace::add(Node step) {
  if (guard == Terms::no) return;
  step.guard = guard;
  step.loop = in_loop() ? loop_ : 0;
  if (may_have_thrown) step.flags &= ~Node::Certain;
  steps.push_back({step});
  if (!writes(step.op)) return;
  ++writes_;
  after_last_write_ = int(steps.size());
}

void Trace::synchronise(std::string reason) {
  if (guard == Terms::no) return;
  add({.op = Op::Synchronise});
  steps.back().reason = std::move(reason);
}

void Trace::forget_steps_from(std::size_t index) {
  steps.resize(index);
  after_last_write_ = std::min(after_last_write_, int(index));
}

void Trace::under(Term condition, llvm::function_ref<void()> code) {
  const llvm::SaveAndRestore narrowed(guard, terms.both(guard, condition));
  if (guard != Terms::no) code();
}

void Trace::enter_loop() {
  if (loop_depth_++ > 0) return;
  ++loop_;
  loop_start_ = after_last_write_;
}

void Trace::leave_loop() {
  if (--loop_depth_ == 0) after_last_write_ = int(steps.size());
}

Trace::Cells Trace::completed(Cells cells) const {
  cells.insert(initial_.begin(), initial_.end());
  return cells;
}

}  // namespace loft::residency
