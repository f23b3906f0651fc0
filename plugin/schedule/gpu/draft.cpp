#include "schedule/gpu/draft.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "ir/simplify.hpp"
#include "schedule/contract.hpp"
#include "schedule/support.hpp"
#include "schedule/unroll.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

constexpr int portable_threads = 256;
constexpr std::int64_t narrow_limit = (std::int64_t(1) << 31) - (1 << 24);

Expr most_threads() { return operation(Op::MaxThreads, Scalar::I64); }

}  // namespace

Draft::Draft(const Domain& domain, std::string name, int threads, const Expr& limit)
    : nest_(domain.nest),
      variant_{.name = std::move(name), .condition = domain.condition, .sliced = domain.sliced},
      threads_(macro("LOFT_THREADS",
                     power_of_two_below(limit ? minimum(limit, most_threads()) : most_threads(), threads),
                     std::min(threads, portable_threads))),
      fits_(operation(Op::Narrow, Scalar::Bool)),
      narrow_(constant("LOFT_NARROW", fits_, 0)) {
  count_to(domain.points());
}

Draft::Draft(const Domain& domain, std::string name, const Expr& threads)
    : Draft(domain, std::move(name), portable_threads) {
  threads_ = threads;
  require(at_most(as_wide(threads), operation(Op::MaxThreads, Scalar::I64)));
}

void Draft::require(const Expr& condition) { variant_.condition = both(variant_.condition, condition); }

void Draft::count_to(const Expr& count) { fits_ = both(less(count, wide(narrow_limit)), fits_); }

Expr Draft::narrow() const { return ref(narrow_); }

ArrayRef Draft::shared(std::string name, Scalar element, Expr size) {
  ArrayRef array = shared_array(std::move(name), element, std::move(size));
  declare(array);
  return array;
}

void Draft::declare(const ArrayRef& shared) { declarations_.push_back(DeclareArray{shared}); }

ArrayRef Draft::scratch(std::string name, Scalar element, const Expr& count, plan::Scratch::Fill fill) {
  count_to(count);
  const int number = int(variant_.scratch.size());
  variant_.scratch.push_back({count * plan::size_of(element), fill});
  return std::make_shared<Array>(
      Array{.name = std::move(name), .element = element, .space = Space::Scratch, .scratch = number});
}

void Draft::add_kernel(const std::string& suffix, Block body, const Expr& groups) {
  Block whole = std::exchange(declarations_, {});
  const Expr thread = let(whole, "thread", thread_index());
  rewrite(body, [&](const Expr& node) { return node->op == Op::Thread && same(node, thread_index()) ? thread : node; });
  append(whole, std::move(body));
  whole = clone(whole);  // variants share the user's variables, and `simplify` renames some
  simplify(whole);
  mark_unrolled(whole);
  contract(whole, nest_->contract);
  variant_.kernels.push_back({.name = suffix, .body = std::move(whole), .groups = {groups}, .threads = {threads_}});
}

Variant Draft::finish(std::string description) {
  narrow_->definition = operation(Op::Constant, Scalar::Bool, {fits_}, 0);
  variant_.description = std::move(description);
  variant_.targets = {plan::Target::Cuda, plan::Target::OpenCl};
  variant_.constants = {narrow_};
  variant_.disjoint = macro("LOFT_DISJOINT", disjoint(), 0);
  if (is_integer(variant_.condition, 1)) variant_.condition = nullptr;
  return std::move(variant_);
}

ArrayRef shared_array(std::string name, Scalar element, Expr size) {
  return std::make_shared<Array>(
      Array{.name = std::move(name), .element = element, .space = Space::Shared, .size = std::move(size)});
}

ArrayRef registers(Block& block, std::string name, Scalar element, Expr size) {
  auto array = std::make_shared<Array>(
      Array{.name = std::move(name), .element = element, .space = Space::Private, .size = std::move(size)});
  block.push_back(DeclareArray{array});
  return array;
}

For unrolled(const std::string& name, const Expr& end, int step, const std::function<Block(const Expr&)>& body) {
  return count_up(name, number(0), end, number(step), body, For::Run::Unrolled);
}

Expr shared_room() {
  constexpr int most_declared = 48 << 10, reserved = 128;  // NVIDIA's OpenCL takes a few bytes for itself
  return minimum(operation(Op::SharedBytes, Scalar::I64), wide(most_declared)) - reserved;
}

Expr thread_index() { return operation(Op::Thread, Scalar::Index); }
Expr group_index() { return operation(Op::Group, Scalar::Index); }
Expr group_count() { return operation(Op::Groups, Scalar::Index); }

Expr power_of_two_below(const Expr& value, std::int64_t most) {
  const Expr limit = parameter("limit", value);
  Expr power = wide(1);
  for (std::int64_t next = 2; next <= most; next *= 2) power = select(less(limit, wide(next)), power, wide(next));
  return power;
}

Expr device_threads() { return operation(Op::Units, Scalar::I64) * 2048; }

}  // namespace loft::schedule::gpu
