// Host code of many kinds between loops, none of which may move a whole array. One that did so at each step would
// exceed the bound by itself. To find it, pass the program a scenario's name.
//
// RUN: %loft %s -o %t --targets=opencl -- -std=c++20
// RUN: %gxx -Wall -Wextra -Wshadow -Wpedantic -Werror %t/stays.loft.cpp -o %t/stays
// RUN: env LOFT_BACKEND=serial %t/stays > %t/expected
// RUN: env LOFT_BACKEND=opencl LOFT_POISON=1 LOFT_PROFILE=%t/profile.json %t/stays > %t/actual
// RUN: diff %t/expected %t/actual
// RUN: python3 %S/Inputs/moved.py %t/profile.json 6000000
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdarg>
#include <cstdlib>
#include <iomanip>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>

#include "Inputs/scenarios.hpp"

constexpr int side = 200, n = side * side, steps = 80;

long long borders() {
  Ints u(n, 1);
  for (int t = 0; t < steps; ++t) {
    stir(u);
    for (int i = 0; i < side; ++i) u[i * side] = u[i * side + side - 2];
    for (auto at = u.end() - side; at != u.end(); ++at) *at = t;
    for (std::size_t j = 20; j-- > 0;) u[j] += u[j + side];
  }
  return total(u);
}

long long listed_sources() {
  Ints u(n, 1);
  const Ints sources{5, n / 2, n - 3};
  for (int t = 0; t < steps; ++t) {
    stir(u);
    for (int at : sources) u[at] += t;
  }
  return total(u);
}

long long printing_and_maths() {
  Ints u(n, 1);
  std::ostringstream log;
  std::mt19937 random(7);
  std::vector<double> history;
  for (int t = 0; t < steps; ++t) {
    const auto start = std::chrono::steady_clock::now();
    history.push_back(std::sqrt(double(total(u))));
    stir(u);
    const std::string label = "step " + std::to_string(t);
    log << label << std::setw(9) << history.back() << ' ' << u[t] << std::endl;
    char text[32];
    std::snprintf(text, sizeof text, "%s %d", label.c_str(), std::max(u[1], t));
    u[2] = text[6] + std::uniform_int_distribution<int>(0, 9)(random) + (start > std::chrono::steady_clock::now());
  }
  return total(u) + log.str().size();
}

long long unrelated_memory() {
  Ints u(n, 1), other;
  for (int t = 0; t < steps; ++t) {
    stir(u);
    int* block = static_cast<int*>(std::malloc(40 * sizeof(int)));
    int* more = new int[40]();
    const auto owned = std::make_unique<int[]>(40);
    for (int k = 0; k < 40; ++k) block[k] = more[k] + owned[k] + k;
    for (int k = 0; k < 9; ++k) other.push_back(block[k] * t % 11);
    std::sort(other.begin(), other.end(), [](int a, int b) { return a > b; });
    u[0] = std::accumulate(other.begin(), other.end(), 0) % 100;
    delete[] more;
    std::free(block);
  }
  return total(u);
}

long long maps() {
  std::map<std::string, Ints> fields{{"u", Ints(n, 1)}};
  std::map<std::string, long long> sums;
  for (int t = 0; t < steps; ++t) {
    Ints& u = fields["u"];
    stir(u);
    sums[t % 2 ? "odd" : "even"] += total(u);
  }
  return sums["odd"] - sums.at("even");
}

class Matrix {
 public:
  explicit Matrix(int count) : count_(count), cells_(new int[count]()) {}
  Matrix(Matrix&& other) noexcept : count_(other.count_), cells_(std::exchange(other.cells_, nullptr)) {}
  Matrix& operator=(Matrix&& other) noexcept {
    delete[] cells_;
    cells_ = std::exchange(other.cells_, nullptr);
    return *this;
  }
  ~Matrix() { delete[] cells_; }
  int& at(int row, int column) {
    if (row * side + column >= count_) throw std::out_of_range("at");
    return cells_[row * side + column];
  }
  void absorb(const Matrix& other) { blend(cells_, other.cells_, count_); }
  long long sum() const { return total(cells_, count_); }

 private:
  int count_;
  int* cells_;
};

long long own_class() {
  Matrix now(n), next(n);
  for (int t = 0; t < steps; ++t) {
    next.absorb(now);
    std::swap(now, next);
    now.at(3, t) += next.at(t, 5);
  }
  return now.sum();
}

struct State {
  Ints cells = Ints(n, 2);
  int step = 0;
  void clear() { std::fill(cells.begin(), cells.end(), step); }
};

long long fills_and_copies() {
  Ints u(n, 1), v(n);
  State state, saved;
  long long sum = 0;
  for (int t = 0; t < steps; ++t) {
    stir(u);
    stir(v);
    stir(state.cells);
    sum += total(v) + total(state.cells) + total(saved.cells);
    switch (t % 8) {
      case 0: std::fill(v.begin(), v.end(), t); break;
      case 1: std::copy(u.begin() + 1, u.end(), v.begin()); break;
      case 2: std::memcpy(v.data(), u.data(), n * sizeof(int)); break;
      case 3: v = u; break;
      case 4: v.assign(n, 9); break;
      case 5: std::memset(v.data(), 1, n * sizeof(int)); break;
      default: v.resize(n);
    }
    saved = state;
    ++state.step;
    state.clear();
    const Ints old = u;
    sum += total(old);
  }
  return sum;
}

Ints advanced(const Ints& u) {
  Ints next = u;
  stir(next);
  return next;
}

long long short_lives() {
  Ints u(n, 1);
  stir(u);
  for (int t = 0; t < steps; ++t) u = advanced(u);
  return total(u);
}

template <class Callback>
void drive(Ints& u, Callback callback) {
  for (int t = 0; t < steps; ++t) {
    stir(u);
    callback(t);
  }
}

long long lambdas() {
  Ints u(n, 1);
  long long seen = 0;
  const std::span<int> all(u);
  const auto poke = [&seen, all](int at) { seen += all[at]++; };
  const auto step = [&] { stir(u); };
  for (int t = 0; t < steps; ++t) {
    step();
    poke(t);
  }
  drive(u, [&](int t) { seen += u[t]; });
  drive(u, [&u](int t) { u[n - 1 - t] = 0; });
  return seen + total(u);
}

template <class Element>
long long probe_with() {
  Ints u(n, 1);
  std::vector<Element> trace(steps);
  for (int t = 0; t < steps; ++t) {
    trace[t] = Element(total(u) % 100);
    stir(u);
    reinterpret_cast<char*>(u.data())[sizeof(Element) * 4] = char(trace[t]);
  }
  return total(u);
}

long long instantiations() { return probe_with<short>() + probe_with<double>(); }

void check(double residual, int t) {
  if (!std::isfinite(residual)) {
    std::fprintf(stderr, "diverged at %d\n", t);
    std::exit(1);
  }
}

void report(const Ints& u, int t, void (*sink)(const Ints&)) {
  if (t == steps) sink(u);
}

long long rare_paths() {
  std::array<Ints, 2> fields{Ints(n, 1), Ints(n, 2)};
  long long last = 0;
  int t = 0;
  do {
    for (Ints& field : fields) stir(field);
    check(double(last), t);
    report(fields[0], t, nullptr);
    if (const long long now = total(fields[t % 2]); now != last) last = now;
  } while (total(fields[1]) > 0 && ++t < steps);
  return last;
}

std::pair<long long, int> measured(const Ints& u) { return {total(u), 1}; }

void log(char* line, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(line, 32, format, arguments);
  va_end(arguments);
}

long long small_change() {
  std::array<Ints, 2> levels{Ints(n, 1), Ints(n, 2)};
  static std::array<int, n> now, before;
  long long sum = 0;
  for (int t = 0; t < steps; ++t) {
    stir(levels[0]);
    std::rotate(levels.begin(), levels.begin() + 1, levels.end());
    levels[0].assign(levels[1].begin(), levels[1].end());
    stir(now.data(), n);
    before = now;
    const auto [residual, count] = measured(levels[0]);
    std::map<int, int> seen;
    seen[count] = std::max({levels[0][1], levels[0][2], t});
    char line[32];
    log(line, "%d", seen[1]);
    sum += residual + line[0] + total(before.data(), n);
  }
  return sum;
}

void exchange(int* to, const int* from, int count) { std::copy_n(from, count, to); }

long long marked_calls() {
  Ints u(n, 1);
  void (*volatile hidden)(int*, const int*, int) = exchange;
  const auto call = hidden;
  for (int t = 0; t < steps; ++t) {
    stir(u);
    const int* edge = &u[n - 8];
    [[loft::touches(u.data(), 8, edge, 8)]] call(u.data(), edge, 8);
  }
  return total(u);
}

int main(int argc, char** argv) {
  return run({SCENARIO(borders), SCENARIO(listed_sources), SCENARIO(printing_and_maths), SCENARIO(unrelated_memory),
              SCENARIO(maps), SCENARIO(own_class), SCENARIO(fills_and_copies), SCENARIO(short_lives), SCENARIO(lambdas),
              SCENARIO(instantiations), SCENARIO(rare_paths), SCENARIO(small_change), SCENARIO(marked_calls)},
             argc > 1 ? argv[1] : nullptr);
}
