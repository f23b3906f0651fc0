// The functions behind <loft/residency.hpp>.
#include <exception>

#include "host/apply.hpp"
#include "host/rehearsal.hpp"
#include "host/requests.hpp"
#include "loft/residency.hpp"
#include "memory/residency.hpp"
#include "plan/key.hpp"
#include "sites/key_text.hpp"

namespace loft::host::detail {

__thread Caller* caller = nullptr;

namespace {

Outcome finish(Rehearsal& rehearsal, bool understood) {
  const Outcome outcome = understood ? apply(rehearsal.actions()) : Outcome::Failed;
  if (outcome == Outcome::Failed) synchronise();
  return outcome;
}

/// Whether the caller can go on although data stays on the device. If the call has changed what the statement's
/// addresses depend on, some were computed before the change and some after it, and no rehearsal finds them all.
bool resume(const Caller& statement) {
  if (!statement.effects) return true;
  Rehearsal rehearsal(statement.effects, statement.arguments, true);
  const bool understood = rehearsal.run() && rehearsal.inputs() == statement.inputs;
  return finish(rehearsal, understood) != Outcome::Failed;
}

/// Whether there is nothing to check, remember or record.
bool only_acquires(const Node* node) {
  while (node->op != Op::Load && node->op < Op::Post) ++node;
  return node->op == Op::End;
}

template <class Function>
void unless_unwinding_throws(Function function) {
  try {
    function();
  } catch (...) {
    if (std::uncaught_exceptions() == 0) throw;
  }
}

}  // namespace

const Node* choose(const Choice* choices, glue::Describer key) {
  static constexpr Node unknown[] = {{Op::Synchronise}, {Op::End}};
  const std::string actual = glue::text_of(key);
  while (choices->key && !plan::keys_overlap(choices->key, actual)) ++choices;
  return choices->key ? choices->effects : unknown;
}

void synchronise() {
  forget_requests();
  memory::synchronise();
}

bool prepare(const Node* effects, const Word* arguments) {
  Rehearsal rehearsal(effects, arguments, true);
  return finish(rehearsal, rehearsal.run()) == Outcome::Done;
}

bool begin_call(Caller& statement) {
  if (!memory::holding && only_acquires(statement.effects)) return true;
  Rehearsal rehearsal(statement.effects, statement.arguments, false);
  const bool understood = rehearsal.run();
  statement.inputs = rehearsal.inputs();
  return finish(rehearsal, understood) != Outcome::Failed;
}

void end_call() {
  // An exception destroys objects that no guard covers, such as the members of a half-built object.
  if (caller && std::uncaught_exceptions() == 0 && resume(*caller)) return;
  caller = nullptr;
  unless_unwinding_throws(synchronise);
}

void end_scope(const Node* effects, const Word* arguments) {
  unless_unwinding_throws([&] { prepare(effects, arguments); });
}

}  // namespace loft::host::detail
