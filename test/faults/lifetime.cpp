// Loops give the serial answer before main, after it, in forked children and on many threads at once.
// RUN: %loftxx -O1 %s -o %t
// RUN: env LOFT_BACKEND=c %t 2>&1 | FileCheck --match-full-lines --implicit-check-not={{.}} %s
// RUN: env LOFT_BACKEND=opencl LOFT_POISON=1 %t 2>&1 | FileCheck --match-full-lines --implicit-check-not={{.}} %s
// RUN: %t 2>&1 | FileCheck --match-full-lines --implicit-check-not={{.}} %s
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

static bool steps_are_right(int seed) {
  const int n = 100000;
  std::vector<int> a(n, seed);
  for (int step = 0; step < 5; ++step) {
    [[loft::parallel]]
    for (int i = 0; i < n; ++i)
      a[i] += i;
  }
  return a[0] == seed && a[n - 1] == seed + 5 * (n - 1);
}

static void report(const char* when, bool right) {
  std::printf("%s: %s\n", when, right ? "right" : "wrong");
  std::fflush(stdout);
}

static bool right_in_child() {
  if (fork() == 0) _exit(steps_are_right(7) ? 0 : 1);
  int status = -1;
  wait(&status);
  return status == 0;
}

// It is made before any driver loads, so it dies after they have shut down.
struct Last {
  ~Last() {
    std::vector<long> squares(1000);
    [[loft::parallel]]
    for (long i = 0; i < 1000; ++i)
      squares[i] = i * i;
    report("static destruction", squares[999] == 998001 && steps_are_right(2));
  }
} last;

struct First {
  First() {
    // CHECK: fork before any loop: right
    report("fork before any loop", right_in_child());
    // CHECK: static construction: right
    report("static construction", steps_are_right(1));
  }
} first;

int main() {
  std::atomic<int> right = 0;
  for (int round = 0; round < 2; ++round) {
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < 8; ++thread) threads.emplace_back([&, thread] { right += steps_are_right(thread); });
  }
  // CHECK: eight threads, twice: right
  report("eight threads, twice", right == 16);
  // CHECK: fork after loops: right
  report("fork after loops", right_in_child());
  // CHECK: exit handler: right
  std::atexit([] { report("exit handler", steps_are_right(3)); });
  // CHECK: static destruction: right
}
