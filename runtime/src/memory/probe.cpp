#include "memory/probe.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "loft/error.hpp"
#include "memory/pieces.hpp"

namespace loft::memory {
namespace {

/// Up to this many pages, asking about each is quicker than listing the process's mappings.
constexpr std::int64_t few_pages = 64;

ByteSet readable_mappings(Range range) {
  std::ifstream maps("/proc/self/maps");
  if (!maps) throw error("cannot open /proc/self/maps to learn which memory is readable; mount /proc");
  ByteSet result;
  std::uint64_t begin = 0, end = 0;
  char dash = 0, permission = 0;
  while (maps >> std::hex >> begin >> dash >> end >> permission && begin < std::uint64_t(range.end)) {
    std::string rest;
    std::getline(maps, rest);
    // The kernel's clock pages claim to be readable, but some of them are not.
    if (permission == 'r' && rest.find("[vvar") == std::string::npos) result |= Range{Address(begin), Address(end)};
  }
  return result & range;
}

}  // namespace

bool try_read(void* to, const void* from, std::size_t bytes) {
  const iovec local = {to, bytes}, remote = {const_cast<void*>(from), bytes};
  const ssize_t copied = process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
  if (copied >= 0 || errno == EFAULT) return copied == ssize_t(bytes);
  // Some sandboxes refuse that call.
  if (address_of(from) < 0 || readable_mappings(Range::of(from, bytes)).size() != std::int64_t(bytes)) return false;
  std::memcpy(to, from, bytes);
  return true;
}

ByteSet readable_part(Range range) {
  static const std::int64_t page = sysconf(_SC_PAGESIZE);
  range.begin = std::max<Address>(range.begin, 0);
  if (range.empty()) return {};
  if (range.size() > few_pages * page) return readable_mappings(range);
  ByteSet result;
  for (Address at = pieces::round_down(range.begin, page); at < range.end; at += page)
    if (char byte = 0; try_read(&byte, reinterpret_cast<const void*>(at), 1)) result |= Range{at, at + page};
  return result & range;
}

}  // namespace loft::memory
