#include <map>
#include <random>

#include <gtest/gtest.h>

#include "launch/sketch.hpp"

namespace loft::launch {
namespace {

using memory::ByteSet;
using memory::Range;

Range elements(std::int64_t begin, std::int64_t end) { return {4 * begin, 4 * end}; }

TEST(Footprint, AGridsInteriorIsWrittenExactlyAndNotUploaded) {
  Sketch s;
  const Symbol i = s.counter(1, 999), j = s.counter(1, 999);
  s.access(Mode::Write, 0, i * 1000 + j, {i, j});
  const memory::Footprint footprint = s.shape()[0].footprint;
  EXPECT_EQ(footprint.written().size(), 4 * 998 * 998);
  EXPECT_TRUE(footprint.needed().empty());
  EXPECT_FALSE(footprint.may_fault());
}

TEST(Footprint, QuotientsAndRemaindersStayExact) {
  Sketch s(2);
  const Symbol i = s.counter(0, 6000);
  s.access(Mode::Write, 0, i % 100 * 60 + i / 100, {i});
  s.access(Mode::Write, 1, i, {i}, i % 2 != 0);
  const Shape shape = s.shape();
  EXPECT_EQ(shape[0].footprint.written().size(), 4 * 6000);
  EXPECT_EQ(shape[1].footprint.written().size(), 4 * 3000);
  EXPECT_FALSE(shape.conflict());
}

TEST(Footprint, GuardsNarrowBeforeUnsignedArithmeticIsJudged) {
  Sketch s(3);
  const Symbol i = s.counter(0, 50, Scalar::U32), k = s.counter(0, 5, Scalar::U32);
  s.access(Mode::Read, 0, i - 1, {i}, i != 0);
  s.access(Mode::Read, 1, i + k - 2, {i, k}, i + k - 2 < 50);
  s.access(Mode::Read, 2, s.select(0 < i, i - 1, 49), {i});
  const Shape shape = s.shape();
  EXPECT_EQ(shape[0].footprint.hull(), elements(0, 49));
  EXPECT_EQ(shape[1].footprint.hull(), elements(0, 50));
  EXPECT_EQ(shape[2].footprint.hull(), elements(0, 50));
}

TEST(Footprint, DataIsClippedToASizeAndDoubtedWithoutOne) {
  Sketch s(3);
  const Symbol i = s.counter(0, 100);
  s.set_size(0, 30);
  s.access(Mode::Update, 0, s.unknown(), {i});
  s.access(Mode::Read, 1, i, {i}, s.unknown(Scalar::Bool));
  Shape shape = s.shape();
  EXPECT_EQ(shape[0].footprint.maybe_written().hull(), elements(0, 30));
  EXPECT_FALSE(shape[0].footprint.may_fault() || shape.overrun());
  EXPECT_TRUE(shape[1].footprint.may_fault());
  EXPECT_TRUE(shape.is_narrow(s.start()));

  s.set_size(2, 100);
  s.access(Mode::Read, 2, i + 1, {i});
  EXPECT_EQ(s.shape().overrun(), 2);
}

TEST(Footprint, AFalseInvariantGuardKeepsAPathUnread) {
  Sketch s;
  const Symbol i = s.counter(0, 10), pointer = s.read(s.root(1), Scalar::I64);
  s.access(Mode::Read, 0, i + s.read(pointer), {i}, pointer != 0);
  const int offset = 7;
  const int* path = nullptr;
  const auto placement = s.place({nullptr, &path});
  EXPECT_TRUE(placement->hull_of(0).empty());
  path = &offset;
  EXPECT_EQ(s.place({nullptr, &path})->hull_of(0), elements(7, 17));
}

TEST(Footprint, LongLoopsAreNotNarrow) {
  Sketch s;
  const Symbol i = s.counter(0, 1LL << 33, Scalar::I64);
  s.access(Mode::Write, 0, i, {i}, i < 100);
  EXPECT_FALSE(s.shape().is_narrow(s.start()));
}

TEST(Dependence, ATriangleAndItsMirrorImageAreIndependent) {
  Sketch s;
  const Symbol i = s.counter(0, 30000), j = s.counter(0, i);
  s.access(Mode::Read, 0, j * 30000 + i, {i, j});
  s.access(Mode::Write, 0, i * 30000 + j, {i, j});
  s.separate(j, {i});
  s.separate(i, {});
  Shape shape = s.shape();
  EXPECT_FALSE(shape.conflict());
  EXPECT_TRUE(shape.is_separate(s.start(), 0, {}) && shape.is_separate(s.start(), 1, {}));
}

TEST(Dependence, ASkippedRowMayBeRead) {
  for (const bool skips : {true, false}) {
    Sketch s;
    const Symbol i = s.counter(0, 467), j = s.counter(0, 467);
    const Symbol guard = i != (skips ? 100 : -1);
    s.access(Mode::Read, 0, j + 100 * 467, {i, j}, guard);
    s.access(Mode::Write, 0, i * 467 + j, {i, j}, guard);
    s.separate(i, {});
    Shape shape = s.shape();
    EXPECT_EQ(shape.is_separate(s.start(), 0, {}), skips);
    EXPECT_EQ(shape.conflict().has_value(), !skips);
  }
}

TEST(Dependence, DataIsTrustedButNotProved) {
  Sketch s;
  const Symbol i = s.counter(0, 100), j = s.counter(0, 8), row = s.unknown();
  s.set_size(0, 800);
  s.access(Mode::Write, 0, row * 4 + j, {i, j});
  s.separate(j, {i, row});
  s.separate(j, {i});
  Shape shape = s.shape();
  EXPECT_FALSE(shape.conflict());
  EXPECT_TRUE(shape.is_separate(s.start(), 0, {}));
  EXPECT_FALSE(shape.is_separate(s.start(), 1, {}));

  s.plan.accesses[0].scanned = true;
  s.access(Mode::Read, 0, i, {i});
  EXPECT_EQ(s.shape().conflict(), 0);
}

TEST(Overlap, OnlyHarmfulOverlapIsRefused) {
  Sketch s(2);
  const Symbol i = s.counter(0, 100);
  s.access(Mode::Read, 0, i * 2, {i});
  s.access(Mode::Write, 1, i * 2, {i});
  const std::array<int, 400> data{};
  const auto verdict = [&](int shift) {
    const auto placement = s.place({data.data(), &data.at(shift)});
    return placement->refusal() ? placement->refusal().reason : placement->is_disjoint() ? "disjoint" : "harmless";
  };
  EXPECT_EQ(verdict(0), "harmless");
  EXPECT_EQ(verdict(1), "disjoint");
  EXPECT_EQ(verdict(2), "'a' and 'b' overlap");
  EXPECT_EQ(verdict(200), "disjoint");

  const auto placement = s.place({data.data(), &data[200]});
  const plan::Result total{.name = "total"};
  const auto judge = [&](int index, const plan::Result* result) {
    const ScalarUse scalar{Range::of(&data.at(index), 4), result};
    return placement->check_scalars({&scalar, 1}).reason;
  };
  EXPECT_EQ(judge(10, nullptr) + judge(211, nullptr) + judge(11, &total), "");
  EXPECT_EQ(judge(210, nullptr), "a value that it takes to be fixed lies in 'b'");
  EXPECT_EQ(judge(10, &total), "'total' lies in 'a'");
}

TEST(Rows, RaggedRowsGetTheirOwnRangesAndSharedOnesAreRefused) {
  Sketch s;
  s.plan.buffers.push_back({.name = "rows", .parent = 0});
  const Symbol i = s.counter(0, 3), j = s.counter(0, i + 1);
  const Id slot = s.bytes(i, 8);
  s.plan.accesses.push_back({.offset = slot, .size = 8, .counters = {i.id}});
  plan::Access& store = s.access(Mode::Write, 1, j, {i, j});
  store.slot = slot;
  store.parent_access = 0;
  std::array<int, 6> cells{};
  std::array<int*, 3> pointers{&cells[5], &cells[3], cells.data()};
  const auto placement = s.place({pointers.data()});
  ASSERT_EQ(placement->rows.size(), 3U);
  EXPECT_FALSE(placement->refusal());
  for (const Row& row : placement->rows) EXPECT_EQ(row.written, elements(0, row.index + 1));
  pointers[0] = &cells[2];
  EXPECT_EQ(s.place({pointers.data()})->refusal().reason, "rows of 'rows' overlap");
}

TEST(Inputs, OnlyValuesThatDecideSomethingSpoilAMatch) {
  Sketch s(0);
  int n = 3;
  float scale = 2;
  s.plan.trips = s.read(s.root(0)).id;
  const Id argument = s.read(s.root(1), Scalar::F32).id;
  const Id missing = s.add(Op::Probe, Scalar::I32, {s.id_of(1 << 13, Scalar::I64)}).id;
  const std::vector<const void*> roots{&n, &scale};
  Evaluator& values = s.start(roots);
  EXPECT_EQ(values.integer(s.plan.trips), 3);
  EXPECT_EQ(std::bit_cast<double>(values.bits(argument)), 2);
  EXPECT_EQ(values.integer(missing), 0);
  EXPECT_EQ(values.inputs.compare(roots.data()), Inputs::Match::Same);
  scale = 3;
  EXPECT_EQ(values.inputs.compare(roots.data()), Inputs::Match::PassiveChanged);
  n = 4;
  EXPECT_EQ(values.inputs.compare(roots.data()), Inputs::Match::Different);
}

/// Random two-deep nests, small enough to be checked against a walk over every iteration.
class RandomNest {
 public:
  explicit RandomNest(unsigned seed)
      : random_(seed), type_(std::array{Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64}.at(seed % 4)) {
    const Symbol i = sketch.counter(pick(3), 4 + pick(9), type_);
    const Symbol limit = pick(2) == 0 ? sketch.binary(Op::Min, i + pick(3), 6) : i;
    counters = {i, pick(2) == 0 ? sketch.counter(0, 1 + pick(7), type_) : sketch.counter(pick(2), limit, type_)};
    for (const Mode mode : {Mode::Write, Mode::Read}) {
      const Symbol index = number(3);
      const Symbol in_range = sketch.cast(index, Scalar::U64) < 1000;
      sketch.access(mode, 0, index, counters, pick(2) == 0 ? in_range : condition(2) && in_range);
    }
    sketch.separate(counters[1], {i});
  }

  std::uint64_t value(Id id, std::array<std::uint64_t, 2> at) const {
    const plan::Value& own = sketch.plan.values[id];
    if (own.op == Op::Literal) return own.bits;
    if (own.op == Op::Counter) return at.at(id == counters[0].id ? 0 : 1);
    std::array<std::uint64_t, 3> operands{};
    for (std::size_t k = 0; k < own.operands.size(); ++k) operands.at(k) = value(own.operands[k], at);
    return plan::apply(own.op, own.type, sketch.plan.values[own.operands[0]].type, operands[0], operands[1],
                       operands[2]);
  }

  /// For each offset that the access reaches, the iterations that do.
  std::multimap<Address, std::array<std::uint64_t, 2>> walk(const plan::Access& access) const {
    std::multimap<Address, std::array<std::uint64_t, 2>> reached;
    const auto &outer = sketch.plan.values[counters[0].id].operands,
               &inner = sketch.plan.values[counters[1].id].operands;
    for (std::uint64_t i = value(outer[0], {}); i < value(outer[1], {}); ++i) {
      for (std::uint64_t j = value(inner[0], {i}); j < value(inner[1], {i}); ++j) {
        if (value(access.guard, {i, j}) != 0) reached.insert({Address(value(access.offset, {i, j})), {i, j}});
      }
    }
    return reached;
  }

  Sketch sketch;
  std::vector<Symbol> counters;

 private:
  int pick(int limit) { return int(random_() % limit); }

  Symbol number(int depth) {
    if (depth == 0) return counters[pick(2)];
    static constexpr std::array by_constant{Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Rem, Op::Shr, Op::BitAnd, Op::Min};
    static constexpr std::array by_number{Op::Add, Op::Sub, Op::Mul, Op::Max, Op::BitXor, Op::BitAnd};
    const Symbol left = number(depth - 1);
    switch (pick(8)) {
      case 0: return sketch.select(condition(0), left, number(depth - 1));
      case 1: return sketch.cast(sketch.cast(left * 20, pick(2) == 0 ? Scalar::U8 : Scalar::I8), type_);
      case 2: return sketch.binary(by_number.at(pick(by_number.size())), left, number(depth - 1));
      case 3:
      case 4: return left * (1 + pick(9)) + counters[pick(2)];
      default: return sketch.binary(by_constant.at(pick(by_constant.size())), left, 1 + pick(7));
    }
  }

  Symbol condition(int depth) {
    if (depth == 0 || pick(3) == 0)
      return sketch.binary(Op(int(Op::Eq) + pick(4)), number(pick(2)), pick(2) == 0 ? number(pick(2)) : pick(8));
    const Symbol left = condition(depth - 1);
    if (pick(3) == 0) return sketch.add(Op::Not, Scalar::Bool, {left.id});
    return sketch.binary(pick(2) == 0 ? Op::And : Op::Or, left, condition(depth - 1));
  }

  std::mt19937 random_;
  Scalar type_;
};

TEST(RandomNests, AgreeWithAWalkOverEveryIteration) {
  int separate = 0, proved = 0, conflicting = 0, shown = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    SCOPED_TRACE(seed);
    RandomNest nest(seed);
    Shape shape = nest.sketch.shape();
    const memory::Footprint& footprint = shape[0].footprint;
    const auto writes = nest.walk(nest.sketch.plan.accesses[0]), reads = nest.walk(nest.sketch.plan.accesses[1]);
    ByteSet written, read;
    bool outer_meet = false, inner_meet = false;
    for (const auto* others : {&writes, &reads}) {
      for (const auto& [offset, iteration] : *others) {
        (others == &writes ? written : read) |= Range{offset, offset + 4};
        for (auto [store, end] = writes.equal_range(offset); store != end; ++store) {
          outer_meet |= store->second[0] != iteration[0];
          inner_meet |= store->second[0] == iteration[0] && store->second[1] != iteration[1];
        }
      }
    }
    ASSERT_TRUE((footprint.written() - written).empty());
    ASSERT_TRUE((written - footprint.written() - footprint.maybe_written()).empty());
    ASSERT_TRUE((read - footprint.needed()).empty());
    ASSERT_FALSE(shape.conflict() && !outer_meet);
    ASSERT_FALSE(shape.is_separate(nest.sketch.start(), 0, {}) && inner_meet);
    separate += int(!inner_meet);
    proved += int(shape.is_separate(nest.sketch.start(), 0, {}));
    conflicting += int(outer_meet);
    shown += int(shape.conflict().has_value());
  }
  EXPECT_GT(proved, separate / 2);
  EXPECT_GT(shown, conflicting / 4);
}

}  // namespace
}  // namespace loft::launch
