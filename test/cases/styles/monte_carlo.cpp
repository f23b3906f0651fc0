// A random engine for each iteration, rejection loops, and counters updated through atomic_ref.
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <vector>

class Xoshiro {
 public:
  explicit Xoshiro(std::uint64_t seed) {
    for (std::uint64_t& word : state_) word = seed = seed * 0x9E3779B97F4A7C15ull + 1;
  }
  std::uint64_t operator()() {
    const std::uint64_t result = std::rotl(state_[0] + state_[3], 23) + state_[0], t = state_[1] << 17;
    state_[2] ^= state_[0];
    state_[3] ^= state_[1];
    state_[1] ^= state_[2];
    state_[0] ^= state_[3];
    state_[2] ^= t;
    state_[3] = std::rotr(state_[3], 19);
    return result;
  }
  double uniform() { return std::bit_cast<double>((*this)() >> 12 | 0x3FFull << 52) - 1; }

 private:
  std::uint64_t state_[4];
};

int main() {
  const int walkers = 5003;
  std::vector<unsigned> widths(65);
  long long attempts = 0;
  unsigned longest = 0;
  double halves = 0;
  bool any_lucky = false, all_inside = true;
  [[loft::parallel]]
  for (int w = 0; w < walkers; w++) {
    Xoshiro random(w);
    double x, y;
    unsigned tries = 0;
    do {
      x = 2 * random.uniform() - 1, y = 2 * random.uniform() - 1;
      ++tries;
    } while (x * x + y * y > 0.5);
    attempts += tries;
    const std::uint64_t draw = random();
    any_lucky = any_lucky || std::popcount(draw) > 44;
    all_inside &= x < 0.75;
    std::atomic_ref<unsigned>(widths[std::bit_width(random() >> w % 64)])++;
    std::atomic_ref<double>(halves).fetch_add(0.5 * tries, std::memory_order_relaxed);
    std::atomic_ref<unsigned> record(longest);
    for (unsigned seen = record.load(); seen < tries && !record.compare_exchange_weak(seen, tries);) {
    }
  }
  long long sum = 0;
  for (int k = 0; k < 65; ++k) sum += (k + 1LL) * widths[k];
  std::printf("attempts %lld\nlongest %u\nhalves %.9g\n", attempts, longest, halves);
  std::printf("flags %d %d\nwidths %lld\n", any_lucky, all_inside, sum);
}
