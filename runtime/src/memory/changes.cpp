#include "memory/changes.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

namespace loft::memory {
namespace {

constexpr std::string_view marker_source = R"(
#ifdef __OPENCL_VERSION__
#define KERNEL __kernel
#define ARRAY(name) __global uchar* name##_buffer, long name##_offset
#define AT(type, name) ((__global type*)(name##_buffer + name##_offset))
#define THREAD get_global_id(0)
#else
#define KERNEL extern "C" __global__
#define ARRAY(name) unsigned char* name
#define AT(type, name) ((type*)name)
#define THREAD ((long)blockIdx.x * blockDim.x + threadIdx.x)
#endif
KERNEL void mark_changes(ARRAY(bits), ARRAY(now), ARRAY(before), long words) {
  const long word = THREAD;
  if (word >= words) return;
  const unsigned long changed = AT(unsigned long, now)[word] ^ AT(unsigned long, before)[word];
  unsigned int marks = 0;
  for (int byte = 0; byte < 8; ++byte) marks |= ((changed >> 8 * byte & 255) != 0) << byte;
  AT(unsigned char, bits)[word] = marks;
}
)";

constexpr std::size_t window = 64;

#ifdef __x86_64__
[[gnu::target("avx512bw")]] void store_masked(std::byte* to, const std::byte* from, std::uint64_t marks) {
  _mm512_mask_storeu_epi8(to, marks, _mm512_maskz_loadu_epi8(marks, from));
}
#endif

void store_window(std::byte* to, const std::byte* from, std::uint64_t marks) {
#ifdef __x86_64__
  if (marks != 0 && __builtin_cpu_supports("avx512bw")) return store_masked(to, from, marks);
#endif
  if (~marks == 0) {
    std::memcpy(to, from, window);
  } else {
    for (; marks != 0; marks &= marks - 1) to[std::countr_zero(marks)] = from[std::countr_zero(marks)];
  }
}

/// A bit for each byte of a word that is not zero.
std::uint64_t nonzero_bytes(std::uint64_t word) {
  constexpr std::uint64_t low = 0x7f7f7f7f7f7f7f7f, gather = 0x0002040810204081;
  return ((((word & low) + low) | word) & ~low) * gather >> 56;
}

template <class T>
T load(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

}  // namespace

void store_differing(std::byte* to, const std::byte* now, const std::byte* before, std::size_t bytes) {
  std::size_t at = 0;
  for (; at + window <= bytes; at += window) {
    std::uint64_t marks = 0;
    for (std::size_t word = 0; word < window; word += 8)
      marks |= nonzero_bytes(load<std::uint64_t>(now + at + word) ^ load<std::uint64_t>(before + at + word)) << word;
    store_window(to + at, now + at, marks);
  }
  for (; at < bytes; ++at)
    if (now[at] != before[at]) to[at] = now[at];
}

void store_marked(std::byte* to, const std::byte* now, const std::byte* bits, std::size_t first_bit,
                  std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += window) {
    const auto marks = std::uint64_t(load<__uint128_t>(bits + (first_bit + at) / 8) >> (first_bit % 8));
    store_window(to + at, now + at, marks & (~std::uint64_t() >> (window - std::min(window, bytes - at))));
  }
}

ChangeMarker::ChangeMarker(device::Device& device)
    : program_(device.compile(marker_source, {})), kernel_(program_->kernel("mark_changes")) {}

void ChangeMarker::mark(device::Queue& queue, device::Pointer bits, device::Pointer now, device::Pointer before,
                        std::size_t bytes) {
  using device::Argument;
  const std::array arguments = {Argument::array(bits), Argument::array(now), Argument::array(before),
                                Argument::value(bytes / 8, 8)};
  const std::uint32_t threads = std::min(256, kernel_.max_threads), groups = (bytes / 8 + threads - 1) / threads;
  queue.launch(kernel_, {{groups, 1, 1}, {threads, 1, 1}}, arguments);
}

}  // namespace loft::memory
