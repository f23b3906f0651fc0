#include "frontend/frontend.hpp"

#include <algorithm>
#include <utility>

#include <clang/Basic/SourceManager.h>

#include "frontend/lower/lowerer.hpp"
#include "ir/build.hpp"
#include "ir/error.hpp"
#include "ir/normalise/normalise.hpp"
#include "ir/walk.hpp"

namespace loft::frontend {
namespace {

using namespace ir;

constexpr int most_attempts = 2000;

/// A call hides what happens to its arguments, so one that takes a loop's accumulator must be inlined.
void check_calls(const Block& block, const Lowerer& lowerer, Knowledge& knowledge) {
  const VarSet accumulators = assigned_in(block);
  VarSet carried;
  for (const Carried& one : knowledge.host.carried) carried.insert(one.var);
  for_each_stmt(block, [&](const Stmt& stmt) {
    const auto* copy = stmt.as<Declare>();
    if (copy && copy->value && carried.contains(copy->value->var)) carried.insert(copy->var);
  });
  for_each_node(block, [&](const Expr& call) {
    if (call->op != Op::Call) return;
    const auto takes = [&](const VarSet& variables) {
      return any_node(call, [&](const Expr& node) { return variables.contains(node->var); });
    };
    if (knowledge.complex.is_recovery(call->function.get())) {
      if (takes(carried)) knowledge.context.learn(knowledge.complex.plain_products);
      return;
    }
    for (const auto& [declaration, function] : lowerer.functions) {
      if (function == call->function && takes(accumulators))
        knowledge.context.learn(knowledge.must_inline[declaration]);
    }
  });
}

/// A whole word of bit-fields may be rewritten only where no other iteration can reach the same word.
void check_bit_fields(const For& loop, Knowledge& knowledge) {
  for (const auto& region : knowledge.host.regions()) {
    for (const auto& [word, record_size] : region->bit_field_words) {
      if (!has_private_records(loop, region->buffer(), word, record_size / plan::size_of(word))) {
        knowledge.context.learn(region->bit_fields_in_bytes);
      }
    }
  }
}

/// Nothing if what was learnt on the way calls for another attempt.
std::optional<Nest> attempt(Knowledge& knowledge, const clang::FunctionDecl& function,
                            const clang::AttributedStmt& loop) {
  Context& context = knowledge.context;
  knowledge.locals.begin_attempt();
  knowledge.host.carried.clear();
  Lowerer lowerer(knowledge, function);
  try {
    Block block = lowerer.lower_parallel_loop(loop);
    if (context.must_repeat()) return std::nullopt;
    Nest nest = make_nest(std::move(block), knowledge.host.carried, context.locate(loop.getSubStmt()->getBeginLoc()));
    check_calls(nest.loop.body, lowerer, knowledge);
    check_bit_fields(nest.loop, knowledge);
    const clang::LangOptions& language = context.ast.getLangOpts();
    nest.failures = std::move(lowerer.failures);
    nest.file = context.ast.getSourceManager().getPresumedLoc(loop.getBeginLoc()).getFilename();
    nest.contract = language.FastMath || language.getDefaultFPContractMode() >= clang::LangOptions::FPM_Fast;
    if (!context.must_repeat()) return nest;
  } catch (const UserError&) {
    if (!context.must_repeat()) throw;
  } catch (const Restart&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

Lowered lower(clang::ASTContext& context, const clang::FunctionDecl& function,
              std::span<const clang::AttributedStmt* const> loops, const Settings& settings) {
  Knowledge knowledge(context, settings);
  for (int count = 0; count < most_attempts; ++count) {
    knowledge.context.begin_attempt();
    std::vector<Nest> nests;
    while (std::optional<Nest> nest = attempt(knowledge, function, *loops[nests.size()])) {
      nests.push_back(std::move(*nest));
      if (nests.size() == loops.size()) {
        return {std::move(nests), knowledge.host.roots, knowledge.host.closures, knowledge.has_extents};
      }
    }
  }
  throw UserError(knowledge.context.locate(loops[0]->getBeginLoc()), "this loop is too large to translate; split it");
}

}  // namespace loft::frontend
