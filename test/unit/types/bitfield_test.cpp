#include <gtest/gtest.h>

#include <cstdint>
#include <loft/bitfield.hpp>

namespace {

enum class Cell : std::uint8_t { fluid = 0, wall = 1, inlet = 2, outlet = 4, open = 6, ghost = 128 };
enum class Wide : std::uint64_t { low = 1, bit31 = 1ULL << 31, top = 1ULL << 63 };
enum class Signed : std::int8_t { one = 1, sign = -128 };
enum Plain { first = 1, second = 2 };
using Cells = loft::bitfield<Cell>;

static_assert(sizeof(Cells) == 1 && sizeof(loft::bitfield<Wide>) == 8 && std::is_trivially_copyable_v<Cells>);
static_assert(!std::is_convertible_v<Cells, int> && !std::is_convertible_v<int, Cells>);
static_assert(Cells().flags() == 0 && Cells(Cell::wall, Cell::inlet, Cell::ghost).flags() == 131);

TEST(Bitfield, CombinesFlags) {
  Cells cell = Cell::wall;
  cell |= Cell::open;
  EXPECT_EQ(static_cast<int>(cell), 7);
  cell &= ~Cells(Cell::inlet);
  cell ^= Cell::wall;
  EXPECT_TRUE(cell == Cell::outlet && cell != Cell::wall);
  EXPECT_TRUE(cell.includes(Cell::outlet));
  EXPECT_FALSE(cell.includes(Cell::open));
  EXPECT_TRUE(static_cast<bool>(Cell::open & cell));
  cell.set_flags(0x81);
  EXPECT_EQ((~cell).flags(), 0x7e);
}

TEST(Bitfield, TakesNamesFromEnumerators) {
  EXPECT_EQ(loft::to_string(Cells()), "[]");
  EXPECT_EQ(loft::to_string(Cells{Cell::inlet, Cell::wall}), R"(["wall", "inlet"])");
  EXPECT_EQ(loft::to_string(Cells(0xa6)), R"(["inlet", "outlet", "0x20", "ghost"])");
  EXPECT_EQ(loft::to_string(loft::bitfield{Wide::top, Wide::bit31}), R"(["bit31", "top"])");
  EXPECT_EQ(loft::to_string(loft::bitfield{Signed::sign, Signed::one}), R"(["one", "sign"])");
  EXPECT_EQ(testing::PrintToString(loft::bitfield<Plain>(0x102U)), R"(["second", "0x100"])");
}

}  // namespace
