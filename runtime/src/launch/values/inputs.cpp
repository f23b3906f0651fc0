#include "launch/values/inputs.hpp"

#include <algorithm>
#include <cstring>

#include "memory/probe.hpp"
#include "memory/residency.hpp"

namespace loft::launch {
namespace {

constexpr Address smallest_page = 4096;

template <class Word>
std::uint64_t load(const void* from) {
  Word word;
  std::memcpy(&word, from, sizeof word);
  return word;
}

/// Makes inputs current. The pointers to rows lie side by side, so one look at the device serves many.
class Acquirer {
 public:
  void acquire(const Input& input) {
    const memory::Range bytes{input.address, input.address + input.size};
    if (!holding_ || on_host_.covers(bytes)) return;
    const memory::Range ahead{bytes.begin, bytes.begin + smallest_page};
    if (input.id == plan::none && !memory::on_device(ahead)) {
      on_host_ = ahead;
    } else {
      memory::acquire(bytes, memory::Intent::Read);
    }
  }

 private:
  bool holding_ = memory::holding;
  memory::Range on_host_;
};

// The scalar may belong to a path that the loop does not take, and so be dead or another thread's.
[[gnu::no_sanitize("address", "thread")]] std::uint64_t fetch(const Input& input) {
  const void* from = reinterpret_cast<const void*>(input.address);
  if (input.doubtful) {
    std::uint64_t stored = 0;
    return input.address >= smallest_page && memory::try_read(&stored, from, input.size) ? stored : 0;
  }
  switch (input.size) {
    case 1: return load<std::uint8_t>(from);
    case 2: return load<std::uint16_t>(from);
    case 4: return load<std::uint32_t>(from);
    default: return load<std::uint64_t>(from);
  }
}

}  // namespace

void Inputs::clear() {
  roots_.clear();
  reads_.clear();
}

Address Inputs::root(Roots roots, std::size_t index) {
  roots_.push_back({index, roots[index]});
  return memory::address_of(roots[index]);
}

// Most probes are of a member beside one that was just read, and need no system call.
bool Inputs::is_on_known_page(const Input& input) const {
  const Address page = input.address / smallest_page;
  if (page <= 0 || (input.address + input.size - 1) / smallest_page != page) return false;
  const auto is_near = [&](const Input& other) {
    return other.address / smallest_page == page && (!other.doubtful || other.stored != 0);
  };
  constexpr std::size_t recent = 64;
  return std::any_of(reads_.rbegin(), reads_.rbegin() + std::min(reads_.size(), recent), is_near);
}

std::uint64_t Inputs::read(Input input) {
  input.doubtful = input.doubtful && !is_on_known_page(input);
  Acquirer().acquire(input);
  input.stored = fetch(input);
  reads_.push_back(input);
  return input.stored;
}

Inputs::Match Inputs::compare(Roots roots) {
  for (const Root& root : roots_) {
    if (roots[root.index] != root.address) return Match::Different;
  }
  Match match = Match::Same;
  Acquirer acquirer;
  for (const Input& input : reads_) {
    acquirer.acquire(input);
    if (fetch(input) == input.stored) continue;
    if (!input.passive) return Match::Different;
    match = Match::PassiveChanged;
  }
  if (match == Match::Same) return match;
  for (Input& input : reads_) {
    if (input.passive) input.stored = fetch(input);
  }
  return match;
}

}  // namespace loft::launch
