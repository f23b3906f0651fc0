#include "memory/workspace.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <thread>

#include "device/support.hpp"
#include "memory/device_workspace.hpp"
#include "memory/probe.hpp"
#include "memory/residency.hpp"
#include "memory/traffic.hpp"

namespace loft::memory {
namespace {

using Bytes = std::vector<unsigned char>;
using Moved = std::pair<std::uint64_t, std::uint64_t>;  // up, down

Range range_of(const Bytes& bytes) { return Range::of(bytes.data(), std::ssize(bytes)); }

Bytes noise(std::size_t size, unsigned seed) {
  Bytes bytes(size);
  std::generate_n(bytes.begin(), std::min<std::size_t>(size, 4099), std::minstd_rand(seed));
  for (std::size_t done = 4099; done < size; done *= 2)
    std::memcpy(&bytes[done], bytes.data(), std::min(done, size - done));
  return bytes;
}

void copy_on_host(Bytes& to, const Bytes& from, const ByteSet& offsets) {
  for (const Rectangle& area : offsets.rectangles())
    for (std::int64_t row = 0, at = area.begin; row < area.rows; ++row, at += area.pitch)
      std::memcpy(&to[at], &from[at], area.width);
}

/// Loops are played by copies on the device, so these tests compile no kernels of their own.
class Residency : public OnDevice {
 protected:
  Residency() { region_depth = 1; }
  ~Residency() override { region_depth = 0; }
  void TearDown() override { discard(everything), synchronise(); }

  /// Copies `stored`, which is all that `footprint` says or only a part of it, from one array to another.
  static void copy_loop(Workspace& space, void* to, const void* from, const Footprint& writes, const ByteSet& stored) {
    const Footprint reads(stored, {}, {});
    std::array uses = {Use{address_of(to), &writes}, Use{address_of(from), &reads}};
    space.bind(uses);
    copy_bytes(space.queue(), uses[0].device, uses[1].device, stored);
    space.wrote(uses);
    space.end_launch();
  }
  void copy_loop(Bytes& to, const Bytes& from, const ByteSet& stored) {
    copy_loop(workspace(*device), to.data(), from.data(), Footprint({}, stored, {}), stored);
  }
  void copy_loop(Bytes& to, const Bytes& from) { copy_loop(to, from, Range{0, std::ssize(to)}); }

  /// Since the last call.
  Moved moved() {
    const Moved old = std::exchange(total_, {bytes_moved(Direction::ToDevice), bytes_moved(Direction::ToHost)});
    return {total_.first - old.first, total_.second - old.second};
  }

  static void random_program(device::Device& device, unsigned seed);

 private:
  Moved total_ = {bytes_moved(Direction::ToDevice), bytes_moved(Direction::ToHost)};
};

void Residency::random_program(device::Device& device, unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](std::int64_t limit) { return std::int64_t(random() % limit); };
  const auto box = [&] {
    const std::int64_t begin = below(8000), width = 1 + below(below(2) ? 12 : 3000);
    const Repeat rows = {1 + below(2) * below(8), std::array{24, 500, 1024}[below(3)]};
    return ByteSet({begin, begin + width}, {&rows, 1});
  };
  std::array real = {noise(20000, 1), noise(20000, 2), noise(20000, 3)}, model = real;
  region_depth = 1;
  for (int step = 0; step < 60; ++step) {
    const std::size_t to = below(3), from = (to + 1 + below(2)) % 3;
    const ByteSet bytes = box(), on_host = bytes.shifted(address_of(real[to].data()));
    if (const std::int64_t choice = below(10); choice < 6) {
      const bool exact = choice < 3;
      const ByteSet stored = exact ? bytes : bytes - box();
      const Footprint writes = exact ? Footprint({}, bytes, {}) : Footprint({}, {}, bytes);
      copy_loop(workspace(device), real[to].data(), real[from].data(), writes, stored);
      copy_on_host(model[to], model[from], stored);
    } else if (choice < 8) {
      acquire(on_host, choice == 6 ? Intent::Write : Intent::Overwrite);
      copy_on_host(real[to], noise(20000, step), bytes);
      copy_on_host(model[to], noise(20000, step), bytes);
    } else {
      acquire(on_host.hull(), Intent::Read);
      const auto [begin, end] = bytes.hull();
      ASSERT_EQ(std::memcmp(&real[to][begin], &model[to][begin], end - begin), 0) << seed << " at step " << step;
    }
  }
  synchronise();
  ASSERT_TRUE(real == model) << seed;
}

TEST_P(Residency, RandomProgramsOnEightThreadsAgreeWithTheHost) {
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (unsigned thread = 0; thread < 8; ++thread)
    threads.emplace_back([=, this] {
      for (unsigned seed = thread; seed < 40; seed += 8) random_program(*device, seed);
    });
}

TEST_P(Residency, OnlyWhatIsNeededMoves) {
  Bytes a = noise(100000, 1), b(100000);
  for (int step = 0; step < 5; ++step) copy_loop(b, a), std::swap(a, b);
  EXPECT_EQ(moved(), Moved(100000, 0));
  acquire(Range::of(&a[50], 4), Intent::Write);
  a[50] = 1;
  copy_loop(b, a);
  EXPECT_EQ(moved(), Moved(4, 4));
  discard(range_of(a));
  EXPECT_FALSE(on_device(range_of(a)));
  synchronise();
  EXPECT_EQ(moved(), Moved(0, 100000));
  EXPECT_EQ(b[50], 1);
  EXPECT_FALSE(holding);

  region_depth = 0;
  const Repeat rows = {100, 1000};
  copy_loop(a, b, ByteSet({8, 16}, {&rows, 1}));
  EXPECT_EQ(moved(), Moved(800, 800));
  EXPECT_FALSE(holding);
}

TEST_P(Residency, AHostThatWalksAnArrayFetchesItInFewSteps) {
  const Bytes a = noise(100000, 1);
  Bytes b(a.size());
  copy_loop(b, a);
  static int transfers;
  transfers = 0;
  observe_transfers([](const Transfer&) { ++transfers; });
  for (std::size_t at = 0; at < b.size(); at += 4) {
    acquire(Range::of(&b[at], 4), Intent::Read);
    ASSERT_EQ(b[at], a[at]);
  }
  observe_transfers(nullptr);
  EXPECT_LT(transfers, 50);
}

TEST_P(Residency, ConditionalStoresLeaveOtherBytesAlone) {
  // The larger size is compared on the device.
  for (const std::int64_t size : {10001, 40'000'001}) {
    const Bytes source = noise(size, 1);
    Bytes target = noise(size, 2), expected = target;
    const Repeat rows = {size / 5000, 5000};
    const ByteSet stored({5, 3006}, {&rows, 1});
    copy_loop(workspace(*device), target.data(), source.data(), Footprint({}, {}, Range{3, size}), stored);
    // As another thread might, after the upload.
    for (const std::int64_t at : {std::int64_t(4), std::int64_t(3006), size - 1}) expected[at] = ++target[at];
    synchronise();
    copy_on_host(expected, source, stored);
    EXPECT_TRUE(target == expected) << size;
  }
}

TEST_P(Residency, UnreadableAndReadOnlyPagesAreNotTouched) {
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  for (const std::int64_t pages : {3, 100}) {
    const std::int64_t size = pages * page;
    auto* memory = static_cast<char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(memory + page, page, PROT_READ);
    mprotect(memory + 2 * page, page, PROT_NONE);
    const Bytes source = noise(page, 1);
    copy_loop(workspace(*device), memory, source.data(), Footprint({}, {}, Range{0, size}, true), Range{0, page});
    synchronise();
    EXPECT_EQ(std::memcmp(memory, source.data(), page), 0);
    EXPECT_EQ(readable_part(Range::of(memory, size)).size(), size - page);
    std::uint64_t word = 0;
    EXPECT_TRUE(try_read(&word, memory + 2 * page - 8, 8));
    EXPECT_FALSE(try_read(&word, memory + 2 * page - 4, 8));
    munmap(memory, size);
  }
}

TEST_P(Residency, RowsShareABlockAndKeepTheirAlignment) {
  std::vector<Bytes> rows = {noise(300, 1), noise(1 << 20, 2), noise(300, 3)};
  const Bytes first = noise(300, 4);
  copy_loop(rows[0], first);
  const Footprint reads(Range{0, 200}, {}, {});
  std::vector<Use> uses;
  uses.reserve(rows.size());
  for (Bytes& row : rows) uses.push_back({address_of(&row[3]), &reads, true});
  Workspace& space = workspace(*device);
  space.bind(uses);
  for (const Use& use : uses) {
    EXPECT_EQ(use.device.block, uses[0].device.block);
    EXPECT_EQ(use.device.offset % 256, use.address % 16);
  }
  unsigned char byte = 0;
  space.read(&byte, uses[0].device, 1);
  EXPECT_EQ(byte, first[3]);

  moved();
  EXPECT_EQ(space.table(range_of(first)), space.table(range_of(first)));
  EXPECT_EQ(moved(), Moved(300, 0));
  synchronise();
}

TEST_P(Residency, AFullDeviceEvictsAndThenRefuses) {
  std::vector<Bytes> arrays(4, Bytes(device_memory * 3 / 10));
  arrays[0] = noise(arrays[0].size(), 1);
  for (std::size_t next = 1; next < arrays.size(); ++next) copy_loop(arrays[next], arrays[next - 1]);
  EXPECT_FALSE(on_device(range_of(arrays[0])));
  EXPECT_TRUE(on_device(range_of(arrays[1])));

  const Footprint huge({}, Range{0, device_memory + 1}, {});
  Use use = {address_of(arrays[3].data()), &huge};
  EXPECT_THROW(workspace(*device).bind({&use, 1}), device::OutOfMemory);
  synchronise();
  for (const Bytes& array : arrays) EXPECT_TRUE(array == arrays[0]);
}

TEST_P(Residency, FillsAndCopiesStayOnTheDevice) {
  Bytes a = noise(12000, 1), b(a.size()), c(a.size()), expected = a;
  EXPECT_FALSE(copy_on_device(c.data(), a.data(), a.size()));
  copy_loop(b, a);
  moved();
  for (const auto& [at, element] :
       {std::pair{1, Bytes(8)}, {1000, noise(4, 2)}, {2001, noise(2, 3)}, {3000, noise(12, 4)}}) {
    EXPECT_TRUE(fill_on_device(&b[at], 77, std::as_bytes(std::span(element))));
    for (std::size_t index = 0; index < 77; ++index) std::ranges::copy(element, &expected[at + index * element.size()]);
  }
  EXPECT_TRUE(copy_on_device(&b[5], b.data(), 9000));
  std::memmove(&expected[5], expected.data(), 9000);
  EXPECT_TRUE(copy_on_device(c.data(), b.data(), b.size()));
  EXPECT_EQ(moved(), Moved(0, 0));
  synchronise();
  EXPECT_EQ(c, expected);
}

TEST_P(Residency, DeferredLaunchesGoBeforeTheirResultsAreFetched) {
  Bytes a(64), unrelated(64);
  const Footprint writes({}, Range{0, 64}, {});
  struct Held {
    Workspace& space;
    Use use;
  } held = {workspace(*device), {address_of(a.data()), &writes}};
  held.space.bind({&held.use, 1});
  held.space.wrote({&held.use, 1});
  held.space.defer(
      [](void* context) {
        auto& [space, use] = *static_cast<Held*>(context);
        space.queue().fill(use.device, 64, std::array{std::byte(9)});
        use = {};
      },
      &held);
  acquire(range_of(unrelated), Intent::Write);
  EXPECT_TRUE(held.use.footprint);
  acquire(range_of(a), Intent::Read);
  EXPECT_EQ(a, Bytes(64, 9));
}

TEST_P(Residency, ALentArrayIsCurrentAndNeverMovesUnnoticed) {
  Bytes a = noise(64, 1), b(64), c(9000);
  copy_loop(b, a);
  DeviceWorkspace& space = *current_workspace();
  moved();
  const device::Pointer from = space.lend(range_of(b), false), to = space.lend(range_of(a), true);
  space.queue().copy(to, from + 32, {32});
  EXPECT_EQ(moved(), Moved(0, 0));
  synchronise();
  EXPECT_TRUE(std::equal(b.begin() + 32, b.end(), a.begin()));

  space.lend(Range::of(c.data(), 100), true);
  EXPECT_THAT([&] { space.lend(range_of(c), true); }, fails_with("had to move an array"));
}

INSTANTIATE_TEST_SUITE_P(, Residency, testing::Values(device::Target::Cuda, device::Target::OpenCl), target_name);

}  // namespace
}  // namespace loft::memory
