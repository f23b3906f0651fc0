#include "memory/byte_set.hpp"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace loft::memory {
namespace {

constexpr int span = 4096;
using Bits = std::bitset<span>;  // of the addresses from -span / 2 on

Bits bits_of(const ByteSet& set) {
  Bits bits;
  for (const Rectangle& area : set.rectangles())
    for (std::int64_t row = 0; row < area.rows; ++row)
      for (std::int64_t column = 0; column < area.width; ++column) {
        const std::size_t at = area.begin + row * area.pitch + column + span / 2;
        if (bits.test(at)) ADD_FAILURE() << "rectangles overlap";
        bits.set(at);
      }
  return bits;
}

struct Both {
  ByteSet set;
  Bits bits;
};

Both random_box(std::mt19937& random) {
  const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
  const int begin = between(-60, 60), width = between(0, between(0, 4) ? 6 : 200);
  Bits bits;
  for (int at = 0; at < width; ++at) bits.set(begin + at + span / 2);
  std::vector<Repeat> axes(between(0, 3));
  for (Repeat& axis : axes) {
    axis = {between(1, 12), between(0, 1) ? 8 * between(-6, 6) : between(-48, 48)};
    const Bits one = bits;
    for (int copy = 0; copy < axis.count; ++copy)
      bits |= axis.stride < 0 ? one >> (-axis.stride * copy) : one << (axis.stride * copy);
  }
  return {ByteSet({begin, begin + width}, axes), bits};
}

TEST(ByteSet, AgreesWithABitForEachByte) {
  std::mt19937 random(1);
  Both all;
  for (int step = 0; step < 3000; ++step) {
    if (step % 8 == 0) all = random_box(random);
    const Both other = random_box(random);
    switch (random() % 5) {
      case 0: all = {all.set & other.set, all.bits & other.bits}; break;
      case 1: all = {all.set | other.set, all.bits | other.bits}; break;
      case 2: all = {all.set - other.set, all.bits & ~other.bits}; break;
      case 3: all = {all.set |= other.set, all.bits | other.bits}; break;
      default: all = {all.set -= other.set, all.bits & ~other.bits};
    }
    ASSERT_EQ(bits_of(all.set), all.bits) << "step " << step;
    ASSERT_EQ(all.set.size(), std::int64_t(all.bits.count()));
    ASSERT_EQ(all.set.empty(), all.bits.none());
    ASSERT_EQ(bits_of(all.set.shifted(13)), all.bits << 13);
    ASSERT_EQ(all.set.meets({step % 50, step % 50 + 3}), (all.bits >> (span / 2 + step % 50) << (span - 3)).any());
    const ByteSet closed = all.set.closed(3);
    ASSERT_EQ(closed.hull(), all.set.hull());
    ASSERT_EQ(bits_of(closed) & all.bits, all.bits);
    ASSERT_TRUE((bits_of(closed) & ~(all.bits | all.bits << 1 | all.bits << 2 | all.bits << 3)).none());
  }
}

TEST(ByteSet, RegularSetsStaySmall) {
  constexpr std::int64_t n = 1'000'000, row = 4 * n;
  const auto box = [](Range first, std::vector<Repeat> axes) { return ByteSet(first, axes); };
  const ByteSet grid = Range{0, n * row}, interior = box({row + 4, row + 8}, {{n - 2, row}, {n - 2, 4}});
  EXPECT_EQ(interior.rectangles().size(), 1U);
  EXPECT_EQ((grid - interior).size(), 4 * (4 * n - 4));
  EXPECT_LE((grid - interior).rectangles().size(), 5U);

  ByteSet changing = interior;
  for (std::int64_t halo = 1; halo < 100; ++halo) (changing -= Range{halo * row, (halo + 1) * row}) |= interior;
  EXPECT_EQ(changing.rectangles().size(), 1U);

  const ByteSet members = box({0, 4}, {{2, 8}, {n * n, 24}}) | box({16, 20}, {{n * n, 24}});
  EXPECT_EQ(members.size(), 12 * n * n);
  EXPECT_LE(members.rectangles().size(), 6U);
  EXPECT_LE(members.closed(4).rectangles().size(), 3U);
}

}  // namespace
}  // namespace loft::memory
