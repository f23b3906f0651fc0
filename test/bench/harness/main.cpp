// The main program of each family of workloads. The `run` script starts it, and reads one line for each measurement.
#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "bench.hpp"

namespace bench {

void Run::start(double bytes) {
  bytes_ = bytes;
  flock(lock_file_, LOCK_EX);
}

void Run::check_bytes(const void* data, std::size_t size) {
  flock(lock_file_, LOCK_UN);
  hash_ = XXH3_64bits_withSeed(data, size, hash_);
}

void Run::check_roughly(const Array<float>& result) {
  const std::vector<float>& values = to_host(result);
  flock(lock_file_, LOCK_UN);
  rough_sums_.resize(251);
  for (std::size_t i = 0; i < values.size(); ++i) rough_sums_[i % rough_sums_.size()] += values[i];
}

std::string Run::report() const {
  std::string line = std::to_string(best_ * 1e9) + '\t' + std::to_string(bytes_) + '\t' + std::to_string(hash_);
  for (const double sum : rough_sums_) line += '\t' + std::to_string(sum);
  return line;
}

}  // namespace bench

namespace {

void measure(const bench::Workload& workload, bool for_gpu, int lock_file) {
  for (const int size : for_gpu ? workload.gpu_sizes : workload.cpu_sizes) {
    bench::Run run(size, for_gpu ? 0.003 : 0.02, lock_file);
    try {
      workload.measure(run);
      std::printf("%s\t%d\t%s\n", workload.name, size, run.report().c_str());
      std::fflush(stdout);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s at size %d: %s\n", workload.name, size, error.what());
      flock(lock_file, LOCK_UN);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments == std::vector<std::string>{"--list"}) {
    for (const bench::Workload& workload : bench::workloads())
      std::printf("%s %d\n", workload.name, workload.has_library);
    return 0;
  }
  if (arguments.size() < 4) {
    std::fprintf(stderr, "usage: %s --list | gpu|cpu loops|library LOCK_FILE WORKLOAD...\n", argv[0]);
    return 2;
  }
#ifdef BENCH_CUDA
  bench::use_library = arguments[1] == "library";
#endif
  const int lock_file = open(arguments[2].c_str(), O_RDONLY | O_CLOEXEC);
  if (lock_file < 0) {
    std::perror(arguments[2].c_str());
    return 1;
  }
  for (const bench::Workload& workload : bench::workloads()) {
    if (std::find(arguments.begin() + 3, arguments.end(), workload.name) == arguments.end()) continue;
    measure(workload, arguments[0] == "gpu", lock_file);
  }
}
