// Host code that could easily be shown stale values, or leave stale copies behind.
//
// RUN: %loftxx -fplugin-arg-loft-targets=opencl -Wall -Wextra -Wshadow -Werror -pthread %s -o %t
// RUN: env LOFT_BACKEND=serial %t > %t.expected
// RUN: env LOFT_BACKEND=opencl LOFT_POISON=1 %t > %t.actual
// RUN: diff %t.expected %t.actual
#include <algorithm>
#include <array>
#include <atomic>
#include <coroutine>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

#include "Inputs/scenarios.hpp"

constexpr int n = 64;

long long on_host(const int* a, int count) {
  long long sum = 0;
  for (int i = 0; i < count; ++i) sum += (i + 1LL) * a[i];
  return sum;
}

long long scalars_and_members() {
  int scalar = 5;
  struct {
    int before = 1, cells[8] = {}, after = 2;
  } box;
  long long sum = 0;
  for (int t = 0; t < 4; ++t) {
    stir(&scalar, 1);
    stir(box.cells, 8);
    sum += scalar++ + box.cells[t + 2]++;
    const auto copy = box;
    sum += copy.cells[7] + total(&t, 1);
  }
  return sum;
}

long long by_value(std::array<int, 8> cells) {
  stir(cells.data(), 8);
  return total(cells.data(), 8);
}

long long by_reference(const std::array<int, 8>& cells) { return total(cells.data(), 8); }

std::array<int, 8> made(int seed) {
  std::array<int, 8> cells{seed};
  stir(cells.data(), 8);
  return cells;
}

struct Copied {
  Ints cells = Ints(n, 3);
  Copied() = default;
  Copied(const Copied& other) : cells(other.cells) {}
};

Copied one_of_two(int seed) {
  Copied first, second;
  stir(first.cells);
  stir(second.cells.data(), seed + 1);
  if (seed % 2) return first;
  return second;
}

Ints returned_from_a_host_loop(int seed) {
  Ints cells(n, seed);
  stir(cells);
  for (int k = 0;; ++k)
    if (k == seed) return cells;
}

Ints returned_from_a_head(int seed) {
  if (Ints cells(n, seed); total(cells) > 0) return cells;
  return Ints(n);
}

long long temporaries() {
  long long sum = 0;
  for (int t = 0; t < 4; ++t) {
    sum += by_value({t, 2});
    sum += by_reference({t, 3});
    sum += total(Ints(n, t));
    sum += total(Ints(n, t + 9).data(), n);
    sum += made(t)[5];
    const Ints found = returned_from_a_host_loop(t);
    sum += found[9] + returned_from_a_head(t)[1];
    const Ints& extended = Ints(n, 2 * t);
    sum += total(extended);
    const Copied result = one_of_two(t);
    sum += total(result.cells);
    for (const Ints& each : {Ints(n, t), Ints(n, 7 - t)}) sum += total(each);
    auto [left, right] = std::pair(Ints(n, t), Ints(n, 5 + t));
    sum += total(left) - total(right);
  }
  return sum;
}

struct Moving {
  Ints u = Ints(n, 1), v = Ints(n, 2);
  int cursor = 0;
  int step() {
    stir(u);
    u.swap(v);
    return ++cursor;
  }
  void swap_and_poke() {
    std::swap(u, v);
    u[cursor++] = 1;
    v[cursor] += u[cursor];
  }
};

long long changing_addresses() {
  Moving m;
  long long sum = 0;
  for (int t = 0; t < 4; ++t) {
    m.u[m.cursor] += m.step();
    stir(m.u), sum += m.u[3] + m.v[4];
    m.swap_and_poke();
    stir(m.v);
    for (int k = 0; k < 3; ++k) m.swap_and_poke();
    stir(m.u);
    for (int at = m.u[0] % n, hops = 0; hops < 5; ++hops) at = m.u[at]++ % n;
    stir(m.u);
    for (int k = 0; k < 20; ++k) m.u.push_back(m.u[k] + m.u.back() % 5);
  }
  return sum + total(m.u) + total(m.v);
}

long long partial_overwrites() {
  Ints u(n, 1);
  for (int t = 0; t < 4; ++t) {
    stir(u);
    for (int i = 0; i < n; ++i) {
      if (i == 9 + t) break;
      u[i] = 0;
    }
    stir(u);
    for (int i = 0; i + 1 < n; ++i) u[i] = u[i + 1];
    stir(u);
    for (int i = 0; i < 8; ++i)
      for (int j = 0; j < i; ++j) u[i * 8 + j] = t;
    stir(u);
    try {
      u[3] = std::stoi("none");
    } catch (const std::invalid_argument&) {
      u[4] += u[3];
    }
    stir(u);
    for (unsigned i = 9; i < 10; --i) u[i + 30] = 1;
  }
  return total(u);
}

struct Fragile {
  Ints cells;
  explicit Fragile(int seed) : cells(n, seed) {
    stir(cells);
    if (seed % 2) throw seed;
  }
};

long long half_built() {
  long long sum = 0;
  for (int t = 0; t < 6; ++t) {
    try {
      Fragile fragile(t);
      sum += total(fragile.cells);
    } catch (int) {
      ++sum;
    }
  }
  return sum;
}

long long containers() {
  std::vector<Ints> rows(3, Ints(n, 1));
  std::map<int, Ints> named;
  std::map<int, int> scalars;
  const auto shared = std::make_shared<Ints>(n, 4);
  long long sum = 0;
  for (int t = 0; t < 4; ++t) {
    for (Ints& row : rows) stir(row);
    for (Ints& row : rows) row[t] += 1;
    rows.push_back(rows[0]);
    rows.erase(rows.begin() + 1);
    stir(named[t % 2] = rows[0]);
    stir(*shared);
    sum += named[0][t] + (*shared)[t];
    int* scalar = &scalars[t];
    stir(scalar, 1);
    scalars[t] += 5;
    stir(scalar, 1);
    sum += scalars.at(t);
    std::map<int, int> brief;
    brief[0] = t;
    sum += total(&brief[0], 1);
    const std::vector<Ints> copy = rows;
    sum += total(copy[1]);
  }
  return sum;
}

struct Tree {
  int a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0;
  Ints cells;
  std::vector<Tree> children;
};

long long trees() {
  long long sum = 0;
  for (int t = 0; t < 4; ++t) {
    Tree root;
    root.children.resize(1);
    root.children[0].cells.assign(n, t);
    sum += total(root.children[0].cells);
  }
  return sum;
}

// A loop's uploads may run past an array whose end only the data knows, into memory that is used later.
void add_some(int* out, const int* values, const int* present, int count) {
  [[loft::parallel]] for (int i = 0; i < count; ++i)
    if (present[i]) out[i] += values[i];
}

long long beyond_the_end() {
  Ints out(2048), present(2048);
  present[0] = 1;
  const Ints few(300, 1);
  long long sum = 0;
  for (int t = 0; t < 4; ++t) {
    add_some(out.data(), few.data(), present.data(), 2048);
    const Ints neighbour(300, t + 1);
    sum += total(neighbour);
  }
  return sum + total(out);
}

long long other_threads() {
  Ints u(n, 1);
  std::mutex mutex;
  std::atomic<int> turn{0};
  std::thread other([&] {
    while (turn.load() != 1) std::this_thread::yield();
    u[1] += u[2];
    turn = 2;
    while (turn.load() != 3) std::this_thread::yield();
    const std::lock_guard lock(mutex);
    u[3] += u[4];
  });
  stir(u);
  turn = 1;
  while (turn != 2) std::this_thread::yield();
  {
    const std::lock_guard lock(mutex);
    turn = 3;
    stir(u);
  }
  other.join();
  return total(u);
}

constexpr int in_constexpr(int* a) {
  [[loft::parallel]] for (int i = 0; i < 4; ++i)
    a[i] += i;
  return a[3];
}
static_assert([] { return in_constexpr(std::array<int, 4>{}.data()); }() == 3);

long long jumps_into_a_loop(Ints& u) {
  int t = 0;
  stir(u);
  goto inside;
  for (; t < 3; ++t) {
    stir(u);
  inside:
    u[t] += 1;
  }
  return on_host(u.data(), n);
}

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

Task coroutine(Ints& u) {
  stir(u);
  co_await std::suspend_always();
  u[5] += u[6];
}

long long unguarded_functions() {
  Ints u(n, 1);
  stir(u);
  long long sum = in_constexpr(u.data());
  sum += jumps_into_a_loop(u);
  const Task task = coroutine(u);
  stir(u);
  task.handle.resume();
  return sum + total(u);
}

namespace shapes {
struct loft {
  Ints cells = Ints(n, 1);
};

long long hidden_namespace() {
  loft shape;
  stir(shape.cells);
  return shape.cells[1];
}
}  // namespace shapes

int global[n];

void stop_if_large(double value) {
  if (value > 0.5) std::exit(0);
}

long long hidden_exit() {
  std::atexit([] { std::printf("at exit %lld\n", on_host(global, n)); });
  for (;;) {
    stir(global, n);
    stop_if_large(double(global[3]) / 100);
  }
}

int main(int argc, char** argv) {
  return run(
      {SCENARIO(scalars_and_members), SCENARIO(temporaries), SCENARIO(changing_addresses), SCENARIO(partial_overwrites),
       SCENARIO(half_built), SCENARIO(containers), SCENARIO(trees), SCENARIO(beyond_the_end), SCENARIO(other_threads),
       SCENARIO(unguarded_functions), SCENARIO(shapes::hidden_namespace), SCENARIO(hidden_exit)},
      argc > 1 ? argv[1] : nullptr);
}
