#include "residency/summary.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <set>

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace loft::residency {
namespace {

constexpr std::size_t most_nodes = 1500;

constexpr std::array op_names{
    "Constant", "Argument",  "Unknown",    "Fresh", "Load",    "Offset",      "Within", "Index", "Add",  "Multiply",
    "Divide",   "Remainder", "ShiftRight", "Mask",  "Convert", "Natural",     "Less",   "Equal", "And",  "Or",
    "Select",   "Trips",     "Counter",    "Read",  "Write",   "Discard",     "Free",   "Copy",  "Fill", "ReadText",
    "Post",     "Complete",  "Scalar",     "Wait",  "Exit",    "Synchronise", "End"};
static_assert(op_names.size() == std::size_t(Op::End) + 1);

/// For each term, whether the runtime could learn nothing of it.
std::vector<bool> find_vague(const Terms& terms) {
  std::vector<bool> vague(terms.size());
  for (Term term = 0; term < terms.size(); ++term) {
    const Node& node = terms[term];
    const auto is = [&](Term operand) { return operand != none && vague[operand]; };
    switch (node.op) {
      case Op::Unknown: vague[term] = true; break;
      case Op::Index: break;
      case Op::Load:
      case Op::Convert: vague[term] = is(node.a) && std::abs(node.n) > 2; break;
      case Op::Offset: vague[term] = is(node.a); break;
      case Op::Remainder: vague[term] = is(node.b); break;
      case Op::Within:
      case Op::Mask:
      case Op::And:
      case Op::Or: vague[term] = is(node.a) && is(node.b); break;
      case Op::Select: vague[term] = (is(node.b) && is(node.c)) || (is(node.a) && (is(node.b) || is(node.c))); break;
      default: vague[term] = is(node.a) || is(node.b);
    }
  }
  return vague;
}

class Pruner {
 public:
  explicit Pruner(const Trace& trace)
      : trace_(trace), terms_(trace.terms), vague_(find_vague(terms_)), live_(terms_.size()) {}

  Summary run() {
    Summary summary{.arguments = trace_.arguments};
    steps_ = trace_.steps;
    for (Step& step : steps_) classify(step, summary);
    if (summary.synchronises) return summary;
    choose_steps();
    emit(summary);
    if (summary.nodes.size() <= most_nodes) return summary;
    return {.opaque = "the statement touches too many places", .synchronises = true};
  }

 private:
  Term base_of(Term address) const {
    while (terms_[address].op == Op::Offset || terms_[address].op == Op::Within) address = terms_[address].a;
    return address;
  }

  bool is_lost(const Node& step) const {
    if (step.a == none) return false;
    const auto [base, offset] = terms_.split(step.a);
    const bool partly = vague_[offset] || (step.b != none && vague_[step.b]);
    return vague_[base] || (partly && terms_[base].op != Op::Within);
  }

  void classify(Step& step, Summary& summary) const {
    Node& node = step.node;
    if (step.private_variable != none) return;
    if (is_lost(node)) {
      step.reason = "Loft cannot tell which array an address lies in";
      if (node.op != Op::Read && node.op != Op::ReadText) node = {.op = Op::Synchronise, .guard = node.guard};
    }
    if (summary.opaque.empty()) summary.opaque = step.reason;
    summary.synchronises |= node.op == Op::Synchronise && (node.guard == Terms::yes || vague_[node.guard]);
    summary.posts |= node.op == Op::Post;
    summary.only_transfers |= !trace_.other_effects && (node.op == Op::Copy || node.op == Op::Fill);
    const bool moves = node.op == Op::Read || node.op == Op::Write || node.op == Op::Copy;
    summary.touches_arrays |= moves && !is_part_of_variable(node);
  }

  bool is_part_of_variable(const Node& step) const {
    const auto [base, offset] = terms_.split(step.a);
    return (terms_[base].flags & Node::Safe) && terms_[base].op == Op::Argument && terms_.value(offset);
  }

  void use(Term term) {
    if (term == none || live_[term]) return;
    live_[term] = true;
    if (vague_[term]) return;
    if (terms_[term].op == Op::Load) loads_.push_back(term);
    for (Term operand : operands(terms_[term])) use(operand);
  }

  /// Whether some load that is needed may see the store; with `value`, see what it stored.
  bool is_seen(std::size_t index, bool value) const {
    const Step& step = steps_[index];
    return llvm::any_of(loads_, [&](Term term) {
      const Node& load = terms_[term];
      if (step.private_variable != none && step.private_variable != base_of(load.a)) return false;
      if (value && step.node.loop != 0) return false;
      return std::size_t(load.b) > index || (load.loop != 0 && load.loop == step.node.loop);
    });
  }

  void choose_steps() {
    kept_.assign(steps_.size(), false);
    valued_.assign(steps_.size(), false);
    std::size_t loads = 0;
    do {
      loads = loads_.size();
      for (std::size_t index = 0; index < steps_.size(); ++index) {
        const Node& step = steps_[index].node;
        if ((step.flags & Node::Quiet) && !kept_[index] && !is_seen(index, false)) continue;
        kept_[index] = true;
        valued_[index] = step.op != Op::Write || (step.c != none && is_seen(index, true));
        for (Term term : {step.a, step.b, valued_[index] ? step.c : none}) use(term);
        if (step.guard != Terms::yes) use(step.guard);
      }
    } while (loads != loads_.size());
  }

  void emit(Summary& summary) const {
    Terms table;
    std::vector<Term> renamed(terms_.size(), none);
    const auto name = [&](Term term) { return term == none ? none : renamed[term]; };
    for (Term term = 0; term < terms_.size(); ++term) {
      if (!live_[term]) continue;
      Node node = terms_[term];
      if (vague_[term]) node = {.op = Op::Unknown};
      const bool load = node.op == Op::Load;
      node.b = load ? int(std::count(kept_.begin(), kept_.begin() + node.b, true)) : name(node.b);
      node.a = name(node.a), node.c = name(node.c), node.guard = none;
      if (!load) node.flags = 0;
      if (node.op == Op::Equal || node.op == Op::Fresh) node.n = 0;
      if (node.op == Op::Counter) node.n = table.size();
      renamed[term] = table.make(node);
    }
    std::vector<Node> steps;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      if (!kept_[index]) continue;
      Node step = steps_[index].node;
      step.a = name(step.a), step.b = name(step.b), step.c = valued_[index] ? name(step.c) : none;
      step.guard = step.guard == Terms::yes ? none : name(step.guard);
      steps.push_back(step);
    }
    if (steps.empty()) return;
    drop_repeated_reads(steps, table, summary.nodes);
  }

  /// Leaves the terms in `nodes`, and then the steps.
  static void drop_repeated_reads(const std::vector<Node>& steps, const Terms& table, std::vector<Node>& nodes) {
    std::set<std::array<int, 5>> seen;
    std::vector<bool> stays;
    stays.reserve(steps.size());
    for (const Node& step : steps) {
      stays.push_back(step.op != Op::Read ||
                      seen.insert({step.a, step.b, step.guard, step.loop, int(step.flags)}).second);
    }
    for (Term term = 0; term < table.size(); ++term) {
      Node& node = nodes.emplace_back(table[term]);
      if (node.op == Op::Load) node.b = int(std::count(stays.begin(), stays.begin() + node.b, true));
    }
    for (const auto [step, stay] : llvm::zip(steps, stays))
      if (stay) nodes.push_back(step);
  }

  const Trace& trace_;
  const Terms& terms_;
  std::vector<Step> steps_;
  std::vector<bool> vague_, live_, kept_, valued_;
  std::vector<Term> loads_;
};

std::string to_source(const Node& node) {
  const std::array<Word, 7> fields{node.a, node.b, node.c, node.n, node.guard, node.loop, node.flags};
  constexpr std::array<Word, 7> defaults{-1, -1, -1, 0, -1, 0, 0};
  std::size_t count = fields.size();
  while (count > 0 && fields[count - 1] == defaults[count - 1]) --count;
  std::string text = std::string("{Op::") + op_names[std::size_t(node.op)];
  for (const Word field : llvm::ArrayRef(fields).take_front(count)) {
    text +=
        ", " + (field == std::numeric_limits<Word>::min() ? std::to_string(field + 1) + " - 1" : std::to_string(field));
  }
  return text + "}";
}

}  // namespace

Summary summarise(const Trace& trace) { return Pruner(trace).run(); }

std::string to_source(const Summary& summary, std::vector<std::string>& arguments) {
  if (summary.synchronises) return "{{Op::Synchronise}, {Op::End}}";
  std::string text = "{";
  for (Node node : summary.nodes) {
    if (node.op == Op::Argument) {
      const std::string& argument = summary.arguments[node.n];
      node.n = llvm::find(arguments, argument) - arguments.begin();
      if (node.n == std::ssize(arguments)) arguments.push_back(argument);
    }
    text += to_source(node) + ", ";
  }
  return text + "{Op::End}}";
}

}  // namespace loft::residency
