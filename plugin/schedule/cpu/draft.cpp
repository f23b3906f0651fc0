#include "schedule/cpu/draft.hpp"

#include <utility>

#include "ir/simplify.hpp"
#include "schedule/contract.hpp"
#include "schedule/cpu/straighten.hpp"
#include "schedule/host.hpp"
#include "schedule/promote.hpp"
#include "schedule/support.hpp"
#include "schedule/unroll.hpp"

namespace loft::schedule::cpu {
using namespace ir;

Draft::Draft(const Domain& domain, std::string name)
    : threads(parameter("threads", operation(Op::Units, Scalar::I64))),
      nest_(domain.nest),
      variant_{.name = std::move(name), .condition = boolean(true)} {
  require(domain.condition);
}

void Draft::require(const Expr& condition) {
  if (condition->op == Op::And) {
    for (const Expr& part : condition->operands) require(part);
  } else if (condition->op != Op::Disjoint || !std::exchange(disjoint_, true)) {
    variant_.condition = both(variant_.condition, condition);
  }
}

ArrayRef Draft::scratch(std::string name, Scalar element, const Expr& count) {
  const int number = int(variant_.scratch.size());
  variant_.scratch.push_back({count * plan::size_of(element)});
  return std::make_shared<Array>(
      Array{.name = std::move(name), .element = element, .space = Space::Scratch, .scratch = number});
}

void Draft::describe(const std::string& clause) {
  std::string& text = variant_.description;
  if (text.find(clause) == std::string::npos) text += (text.empty() ? "" : "; ") + clause;
}

Variant Draft::finish(const Block& body) {
  Block whole = clone(body);  // variants share the user's variables, and `simplify` renames some
  simplify(whole);
  require(straighten_subscripts(whole));
  variant_.kernels = {{.body = std::move(whole)}};
  variant_.disjoint = disjoint_ ? boolean(true) : macro("LOFT_DISJOINT", disjoint(), 0);
  if (is_integer(variant_.condition, 1)) variant_.condition = nullptr;
  return std::move(variant_);
}

For deal_tasks(const Draft& draft, const std::string& name, const Expr& count,
               const std::function<Block(const Expr&, const Expr&)>& task,
               const std::function<Block(const Expr&)>& prologue) {
  const auto work_of = [&](const Expr& thread) {
    Block block = prologue ? prologue(thread) : Block{};
    if (same(count, draft.threads)) {
      append(block, task(thread, thread));
    } else {
      block.push_back(count_up(name, thread, count, draft.threads, [&](const Expr& k) { return task(k, thread); }));
    }
    return block;
  };
  const For::Run run = is_integer(draft.threads, 1) ? For::Run::Serial : For::Run::Threads;
  return count_up("thread", wide(0), draft.threads, wide(1), work_of, run);
}

ArrayRef private_array(std::string name, Scalar element, const Expr& size) {
  return std::make_shared<Array>(
      Array{.name = std::move(name), .element = element, .space = Space::Private, .size = size});
}

Domain tidied(Domain domain, bool promote) {
  if (promote && promote_elements(domain.body)) domain.condition = both(domain.condition, disjoint());
  Block whole{once(std::move(domain.body))};
  contract(whole, domain.nest->contract);
  domain.body = std::move(whole[0].as<For>()->body);
  mark_unrolled(domain.body);
  edit_each_stmt(domain.body, [](Stmt& stmt) {
    if (auto* loop = stmt.as<For>(); loop && loop->hints.vectorize > 1) loop->run = For::Run::Serial;
  });
  return domain;
}

}  // namespace loft::schedule::cpu
