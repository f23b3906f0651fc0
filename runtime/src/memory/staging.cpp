#include "memory/staging.hpp"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <future>

#include "device/environment.hpp"
#include "memory/changes.hpp"
#include "memory/pieces.hpp"

namespace loft::memory {
namespace {

constexpr std::int64_t chunk_bytes = 1 << 20;
constexpr std::int64_t long_run = chunk_bytes / 2;
constexpr std::int64_t slack = 64;
/// Room for a chunk and its snapshot.
constexpr std::int64_t buffer_bytes = 2 * (chunk_bytes + slack);
/// Another thread is worth starting for this much.
constexpr std::int64_t bytes_per_lane = 4 << 20;
/// Pinning a lane's buffers takes about as long as one lane needs to move this much.
constexpr double lane_cost = 8 << 20;
constexpr std::int64_t max_lanes = 12;

std::byte* host(Address address) { return reinterpret_cast<std::byte*>(address); }

/// An upload may read between the elements that a loop uses. In a program built with a sanitizer, `memcpy` would
/// report that.
void copy_unchecked(std::byte* to, const std::byte* from, std::size_t bytes) {
#ifdef __x86_64__
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
#else
  std::memcpy(to, from, bytes);
#endif
}

/// For long runs: stores that bypass the cache do not first read the lines that they replace.
[[gnu::no_sanitize("address", "thread")]] void stream(std::byte* to, const std::byte* from, std::size_t bytes) {
  std::size_t at = 0;
#ifdef __x86_64__
  at = -address_of(to) & 63;
  copy_unchecked(to, from, at);
  for (; at + 16 <= bytes; at += 16)
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at), _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
  _mm_sfence();
#endif
  copy_unchecked(to + at, from + at, bytes - at);
}

device::Shape shape_of(const Rectangle& area) {
  return {std::size_t(area.width), std::size_t(area.rows), std::size_t(area.pitch)};
}

}  // namespace

struct Staging::Chunk {
  const Part* part;
  Rectangle area;
  bool has_gaps;  // it is one row, which holds bytes that are not the part's

  std::int64_t size() const { return area.width * area.rows; }
  bool has_marks() const { return part->marks.block && area.rows == 1; }

  /// Calls `visit` with the host address, the offset in the packed chunk and the length of each run.
  template <class Visit>
  void each_run(Visit visit) const {
    if (!has_gaps) {
      for (std::int64_t row = 0; row < area.rows; ++row)
        visit(host(area.begin + row * area.pitch), row * area.width, area.width);
      return;
    }
    for (const Rectangle& inner : (part->bytes & Range{area.begin, area.begin + area.width}).rectangles())
      for (std::int64_t row = 0, at = inner.begin; row < inner.rows; ++row, at += inner.pitch)
        visit(host(at), at - area.begin, inner.width);
  }

  /// `extra` holds the marks or the snapshot.
  void store(const std::byte* data, const std::byte* extra) const {
    each_run([&](std::byte* to, std::int64_t offset, std::int64_t bytes) {
      if (has_marks())
        store_marked(to, data + offset, extra, area.begin % 8 + offset, bytes);
      else if (extra)
        store_differing(to, data + offset, extra + offset, bytes);
      else if (bytes >= long_run)
        stream(to, data + offset, bytes);
      else
        std::memcpy(to, data + offset, bytes);
    });
  }
};

/// One thread's two pinned buffers.
class Staging::Lane {
 public:
  Lane(Staging& owner, std::byte* pinned) : owner_(owner), current_{pinned}, other_{pinned + buffer_bytes} {}

  void upload(const Chunk& chunk) {
    std::byte* packed = reserve(chunk.size());
    chunk.each_run([&](const std::byte* from, std::int64_t offset, std::int64_t bytes) {
      (bytes >= long_run ? stream : copy_unchecked)(packed + offset, from, bytes);
    });
    const std::lock_guard lock(owner_.queue_mutex_);
    owner_.queue_.upload(chunk.part->origin + chunk.area.begin, packed, shape_of(chunk.area));
  }

  void download(const Chunk& chunk) {
    const Part& part = *chunk.part;
    const Rectangle& area = chunk.area;
    const std::int64_t mark_bytes = (area.begin + area.width + 7) / 8 - area.begin / 8;
    const std::int64_t extra_bytes = chunk.has_marks() ? mark_bytes + slack : part.snapshot.block ? chunk.size() : 0;
    std::byte* data = reserve(chunk.size() + extra_bytes);
    std::byte* extra = extra_bytes ? data + chunk.size() : nullptr;
    const std::lock_guard lock(owner_.queue_mutex_);
    owner_.queue_.download(data, part.origin + area.begin, shape_of(area));
    if (chunk.has_marks())
      owner_.queue_.download(extra, part.marks + area.begin / 8, {std::size_t(mark_bytes)});
    else if (extra)
      owner_.queue_.download(extra, part.snapshot + area.begin, shape_of(area));
    current_.arriving.push_back({&chunk, data, extra});
  }

  /// Stores all that has been asked for.
  void finish_downloads() {
    if (current_.arriving.empty()) return;
    if (other_.arriving.empty()) {
      const std::lock_guard lock(owner_.queue_mutex_);
      owner_.queue_.wait();
    } else {
      mark(current_);
    }
    drain(other_);
    drain(current_);
  }

  /// After a failure, when the chunks are about to die.
  void abandon_downloads() {
    current_.arriving.clear();
    other_.arriving.clear();
  }

 private:
  struct Arrival {
    const Chunk* chunk;
    const std::byte *data, *extra;
  };
  struct Buffer {
    std::byte* memory = nullptr;
    std::int64_t used = 0;
    std::unique_ptr<device::Event> done;
    std::vector<Arrival> arriving;
  };

  void mark(Buffer& buffer) {
    const std::lock_guard lock(owner_.queue_mutex_);
    buffer.done = owner_.queue_.mark();
  }

  static void drain(Buffer& buffer) {
    if (buffer.done) buffer.done->wait();
    for (const Arrival& arrival : buffer.arriving) arrival.chunk->store(arrival.data, arrival.extra);
    buffer.done.reset();
    buffer.arriving.clear();
    buffer.used = 0;
  }

  std::byte* reserve(std::int64_t bytes) {
    bytes = pieces::round_up(bytes, slack);
    if (current_.used + bytes > buffer_bytes) {
      mark(current_);
      std::swap(current_, other_);
      drain(current_);
    }
    current_.used += bytes;
    return current_.memory + current_.used - bytes;
  }

  Staging& owner_;
  Buffer current_, other_;
};

Staging::Staging(device::Device& device, device::Queue& queue) : device_(device), queue_(queue) {}
Staging::~Staging() = default;

void Staging::cut(std::vector<Chunk>& chunks, const Part& part, Rectangle whole, bool has_gaps) {
  const std::int64_t rows_each = std::max<std::int64_t>(1, chunk_bytes / whole.width);
  for (std::int64_t row = 0; row < whole.rows; row += rows_each)
    for (std::int64_t column = 0; column < whole.width; column += chunk_bytes)
      chunks.push_back({&part,
                        {whole.begin + row * whole.pitch + column, std::min(chunk_bytes, whole.width - column),
                         std::min(rows_each, whole.rows - row), whole.pitch},
                        has_gaps});
}

void Staging::upload(std::span<const Part> parts) {
  std::vector<Chunk> chunks;
  for (const Part& part : parts)
    for (const Rectangle& area : part.bytes.rectangles()) cut(chunks, part, area, false);
  run(chunks, &Lane::upload);
}

void Staging::download(std::span<const Part> parts) {
  std::vector<Chunk> chunks;
  for (const Part& part : parts) {
    for (const Rectangle& cover : part.bytes.closed(cheap_gap).rectangles()) {
      if (cover.rows == 1) {
        cut(chunks, part, cover, true);
        continue;
      }
      const Repeat rows = {cover.rows, cover.pitch};
      for (const Rectangle& area :
           (part.bytes & ByteSet({cover.begin, cover.begin + cover.width}, {&rows, 1})).rectangles())
        cut(chunks, part, area, false);
    }
  }
  run(chunks, &Lane::download);
}

std::size_t Staging::prepare_lanes(std::span<const Chunk> chunks) {
  std::int64_t bytes = 0;
  for (const Chunk& chunk : chunks) bytes += chunk.size();
  moved_ += bytes;
  // With n lanes, all transfers so far would have cost moved / n + n * lane_cost.
  const auto repaid = std::int64_t(std::sqrt(double(moved_) / lane_cost));
  std::size_t count = std::clamp<std::int64_t>(std::min(bytes / bytes_per_lane, repaid), 1, max_lanes);
  if (count > 1) count = std::min<std::size_t>(count, environment::processors());
  if (count <= lanes_.size()) return count;
  for (std::byte* pinned = device_.allocate_pinned((count - lanes_.size()) * 2 * buffer_bytes); lanes_.size() < count;
       pinned += 2 * buffer_bytes)
    lanes_.push_back(std::make_unique<Lane>(*this, pinned));
  return count;
}

void Staging::run(std::span<const Chunk> chunks, void (Lane::*move)(const Chunk&)) {
  const std::size_t lane_count = prepare_lanes(chunks);
  std::atomic<std::size_t> next = 0;
  const auto work = [&](Lane* lane) {
    try {
      for (std::size_t index = next++; index < chunks.size(); index = next++) (lane->*move)(chunks[index]);
      lane->finish_downloads();
    } catch (...) {
      lane->abandon_downloads();
      throw;
    }
  };
  // Where no thread can be started, a helper is deferred and finds nothing left to do.
  std::vector<std::future<void>> helpers;
  for (std::size_t lane = 1; lane < lane_count; ++lane)
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, work, lanes_[lane].get()));
  work(lanes_[0].get());
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace loft::memory
