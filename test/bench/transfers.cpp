// Loft's transfers of ordinary memory and its launches on resident data, beside the CUDA driver's own calls.
// `cudaMemcpy` is `cuMemcpyHtoD` or `cuMemcpyDtoH`. Usage: bench-transfers [MiB]
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "device/backends.hpp"
#include "device/cuda_api.hpp"
#include "device/nvrtc.hpp"
#include "memory/residency.hpp"
#include "memory/workspace.hpp"

namespace {

using namespace loft;
using device::cuda::cu;
using memory::Footprint;
using memory::Range;

constexpr int launches = 20000;
constexpr std::string_view cuda_source = R"(extern "C" __global__ void add(int* x, int k) { x[threadIdx.x] += k; })";
constexpr std::string_view opencl_source =
    "__kernel void add(__global char* x, long at, int k) { ((__global int*)(x + at))[get_global_id(0)] += k; }";

template <class Work>
double seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The best of several runs, in seconds.
struct Times {
  double up = 1e9, down = 1e9, merge = 1e9, launch = 1e9;
};

void keep_best(double& best, double time) { best = std::min(best, time); }

void require(bool right) {
  if (!right) throw error("the result is wrong");
}

void time_driver(std::vector<unsigned>& data, device::Device& gpu, Times& times) {
  int (*to_device)(void*, const void*, std::size_t) = nullptr;
  int (*to_host)(void*, const void*, std::size_t) = nullptr;
  const device::Library driver(std::vector<std::string>{"libcuda.so.1"});
  driver.bind(to_device, "cuMemcpyHtoD_v2");
  driver.bind(to_host, "cuMemcpyDtoH_v2");
  const std::size_t bytes = data.size() * sizeof data[0];
  void* block = gpu.allocate(bytes);
  keep_best(times.up, seconds([&] { require(to_device(block, data.data(), bytes) == 0); }));
  keep_best(times.down, seconds([&] { require(to_host(data.data(), block, bytes) == 0); }));

  using device::cuda::DeviceAttribute;
  int version = 0, major = 0, minor = 0;
  cu().DeviceGetAttribute(&major, DeviceAttribute::CapabilityMajor, 0);
  cu().DeviceGetAttribute(&minor, DeviceAttribute::CapabilityMinor, 0);
  cu().DriverGetVersion(&version);
  device::cuda::Module module = nullptr;
  device::cuda::Function add = nullptr;
  cu().ModuleLoadData(&module, device::nvrtc::compile(cuda_source, {}, 10 * major + minor, version).data());
  const auto queue = gpu.make_queue();
  auto* stream = static_cast<device::cuda::Stream>(queue->native());
  require(cu().ModuleGetFunction(&add, module, "add") == 0);
  keep_best(times.launch, seconds([&] {
              for (int k = 0; k < launches; ++k) {
                void* arguments[] = {&block, &k};
                cu().LaunchKernel(add, 1, 1, 1, 64, 1, 1, 0, stream, arguments, nullptr);
              }
              queue->wait();
            }));
  gpu.release(block);
}

void time_transfers(std::vector<unsigned>& data, memory::Workspace& space, bool exact, Times& times) {
  const Range all = {0, std::int64_t(data.size() * sizeof data[0])};
  const Footprint footprint = exact ? Footprint(all, all, {}) : Footprint(all, {}, all);
  memory::Use use = {memory::address_of(data.data()), &footprint};
  std::iota(data.begin(), data.end(), 0);
  keep_best(times.up, seconds([&] { space.bind({&use, 1}), space.queue().wait(); }));
  const std::size_t half = data.size() / 2;
  space.queue().copy(use.device, use.device + all.end / 2, {half * sizeof data[0]});
  space.wrote({&use, 1});
  memory::wait();
  keep_best(exact ? times.down : times.merge, seconds(memory::synchronise));
  for (std::size_t i = 0; i < data.size(); ++i) require(data[i] == half + (i < half ? i : i - half));
}

double time_launches(memory::Workspace& space, device::Kernel& add) {
  std::vector<int> sums(64);
  const Footprint footprint(Range{0, 256}, Range{0, 256}, {});
  const double time = seconds([&] {
    for (int k = 0; k < launches; ++k) {
      memory::Use use = {memory::address_of(sums.data()), &footprint};
      space.bind({&use, 1});
      space.queue().launch(add, {{1, 1, 1}, {64, 1, 1}},
                           std::array{device::Argument::array(use.device), device::Argument::value(k, 4)});
      space.wrote({&use, 1});
      space.end_launch();
    }
    memory::synchronise();
  });
  require(sums[63] == launches * (launches - 1) / 2);
  return time;
}

void print(const char* name, const Times& times, std::size_t bytes) {
  const auto rate = [&](double time) { return double(bytes) / time * 1e-9; };
  std::printf("| %-11s | %7.1f | %9.1f | %11.1f | %10.2f |\n", name, rate(times.up), rate(times.down),
              rate(times.merge), times.launch / launches * 1e6);
}

}  // namespace

int main(int argc, char** argv) {
  const std::size_t bytes = std::strtoul(argc > 1 ? argv[1] : "1024", nullptr, 10) << 20;
  std::vector<unsigned> data(bytes / sizeof(unsigned));
  memory::region_depth = 1;
  std::puts("|             | up GB/s | down GB/s | merged GB/s | launch, us |\n|---|---|---|---|---|");
  for (const auto target : {device::Target::Cuda, device::Target::OpenCl}) {
    device::Device* gpu = device::find(target);
    if (!gpu) continue;
    const bool cuda = target == device::Target::Cuda;
    const auto program = gpu->compile(cuda ? cuda_source : opencl_source, {});
    memory::Workspace& space = memory::workspace(*gpu);
    Times ours, driver;
    for (int run = 0; run < 3; ++run) {
      if (cuda) time_driver(data, *gpu, driver);
      for (const bool exact : {true, false}) time_transfers(data, space, exact, ours);
      keep_best(ours.launch, time_launches(space, program->kernel("add")));
    }
    if (cuda) print("CUDA driver", driver, bytes);
    print(cuda ? "Loft cuda" : "Loft opencl", ours, bytes);
  }
}
