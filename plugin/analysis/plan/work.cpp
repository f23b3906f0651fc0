#include "analysis/plan/work.hpp"

#include "analysis/facts.hpp"
#include "ir/build.hpp"

namespace loft::analysis {
namespace {

using namespace ir;

constexpr double unknown_trips = 8;

double cost_of(const Node& node) {
  switch (node.op) {
    case Op::Literal:
    case Op::Variable:
    case Op::Cast: return 0;
    case Op::Div:
    case Op::Rem: return node.operands[1]->op == Op::Literal ? 2 : 8;
    case Op::Math:
    case Op::Call: return node.name == "fabs" || node.name == "fma" ? 1 : 20;
    default: return node.type.lanes;
  }
}

class Estimator {
 public:
  explicit Estimator(const For& loop) : facts_(loop) {}

  /// An inner loop whose bounds use outer counters is measured with those at their midpoints.
  Expr of_loop(const For& loop) {
    const For bounds{.begin = typical(loop.begin), .end = typical(loop.end)};
    if (!is_host(bounds.begin) || !is_host(bounds.end)) return real(Scalar::F64, unknown_trips) * of_block(loop.body);
    midpoints_[loop.counter] = bounds.begin + (bounds.end - bounds.begin) / 2;
    return cast(Scalar::F64, trips_of(bounds)) * of_block(loop.body);
  }

 private:
  Expr typical(const Expr& bound) const { return substitute(facts_.expand(bound), midpoints_); }

  Expr of_block(const Block& block) {
    double fixed = 1;
    std::vector<Expr> loops;
    measure(block, fixed, loops);
    Expr total = real(Scalar::F64, fixed);
    for (const Expr& loop : loops) total = total + loop;
    return total;
  }

  void measure(const Block& block, double& fixed, std::vector<Expr>& loops) {
    for (const Stmt& stmt : block) {
      for (const Expr* expr : expressions_of(stmt)) {
        for_each_node(*expr, [&](const Expr& node) { fixed += cost_of(*node); });
      }
      if (stmt.as<Store>() || stmt.as<Atomic>()) ++fixed;
      if (const auto* loop = stmt.as<For>()) loops.push_back(of_loop(*loop));
      if (const auto* loop = stmt.as<While>())
        loops.push_back(real(Scalar::F64, 2 * unknown_trips) * of_block(loop->body));
      if (const auto* branch = stmt.as<If>()) {
        measure(branch->then, fixed, loops);
        measure(branch->otherwise, fixed, loops);
      }
    }
  }

  Facts facts_;
  Substitution midpoints_;
};

}  // namespace

Expr trips_of(const For& loop) {
  return cast(Scalar::I64, maximum(loop.begin, loop.end)) - cast(Scalar::I64, loop.begin);
}

Expr estimate_work(const For& loop) { return Estimator(loop).of_loop(loop); }

}  // namespace loft::analysis
