#include <cmath>
#include <cstring>
#include <limits>

#include "device/backends.hpp"
#include "device/host_compiler.hpp"
#include "device/nvrtc.hpp"
#include "device/support.hpp"
#include "memory/workspace.hpp"

namespace loft::device {
namespace {

using testing::HasSubstr;

// `step` rounds four times for each element, and the result of `mix` depends on the order of its launches.
const std::array<std::string, 4> sources = {
    R"(extern "C" __global__ void step(float* x, float d, int n) {
         int i = blockIdx.x * blockDim.x + threadIdx.x;
         if (i < n) x[i] = sqrtf(x[i] / d) * x[i] + ADDEND;
       }
       extern "C" __global__ void mix(unsigned* x, unsigned char k) { *x = *x * 31 + k; })",
    R"(#pragma OPENCL FP_CONTRACT OFF
       __kernel void step_(__global char* buffer, long offset, float d, int n) {
         __global float* x = (__global float*)(buffer + offset);
         int i = get_global_id(0);
         if (i < n) x[i] = sqrt(x[i] / d) * x[i] + ADDEND;
       }
       __kernel void mix_(__global char* buffer, long offset, uchar k) {
         __global uint* x = (__global uint*)(buffer + offset);
         *x = *x * 31 + k;
       })",
    R"(module kernels
         use iso_c_binding
       contains
         subroutine step_entry(arguments) bind(C)
           type(c_ptr) :: arguments(3)
           real(c_float), pointer :: x(:), d
           integer(c_int), pointer :: n
           call c_f_pointer(arguments(2), d)
           call c_f_pointer(arguments(3), n)
           call c_f_pointer(arguments(1), x, [n])
           x = sqrt(x / d) * x + 0.125
         end subroutine
         subroutine mix_entry(arguments) bind(C)
           type(c_ptr) :: arguments(2)
           integer(c_int), pointer :: x
           integer(c_int8_t), pointer :: k
           call c_f_pointer(arguments(1), x)
           call c_f_pointer(arguments(2), k)
           x = x * 31 + k
         end subroutine
       end module)",
    R"(#include <math.h>
       void step_entry(void* const* arguments) {
         float *x = arguments[0], d = *(float*)arguments[1];
         int n = *(int*)arguments[2];
       #pragma omp parallel for simd
         for (int i = 0; i < n; ++i) x[i] = sqrtf(x[i] / d) * x[i] + ADDEND;
       }
       void mix_entry(void* const* arguments) {
         unsigned* x = arguments[0];
         *x = *x * 31 + *(unsigned char*)arguments[1];
       })"};
const std::vector<Macro> macros = {{"ADDEND", "0.125f"}};

using Backend = OnDevice;

void check_arithmetic(memory::Workspace& space, Kernel& step) {
  std::vector<float> x(1000), expected;
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = 0.37F * float(i);
  x[1] = std::numeric_limits<float>::denorm_min();
  const float divisor = 3e-33F;
  for (const float value : x) {
    const volatile float product = std::sqrt(value / divisor) * value;
    expected.push_back(product + 0.125F);
  }
  const memory::Range all = {0, 4000};
  const memory::Footprint footprint(all, all, {});
  memory::Use use = {memory::address_of(x.data()), &footprint};
  space.bind({&use, 1});
  const auto start = space.queue().mark();
  const std::array arguments = {Argument::array(use.device), Argument::value(std::bit_cast<unsigned>(divisor), 4),
                                Argument::value(x.size(), 4)};
  space.queue().launch(step, {{16, 1, 1}, {64, 1, 1}}, arguments);
  EXPECT_THAT(space.queue().mark()->seconds_since(*start), testing::AllOf(testing::Ge(0), testing::Lt(100)));
  space.wrote({&use, 1});
  space.end_launch();
  EXPECT_EQ(x, expected);
}

/// The launches repeat for a while, break the pattern and resume it, as CUDA's graphs must cope with.
void check_order(memory::Workspace& space, Kernel& mix) {
  const memory::Block counter = space.allocate(4);
  unsigned expected = 7, found = 0;
  space.write(counter.pointer(), &expected, 4);
  for (unsigned launch = 1; launch <= 1500; ++launch) {
    const unsigned k = launch % 401 == 0 ? 99 : launch % (launch < 900 ? 3 : 2);
    space.queue().launch(mix, {}, std::array{Argument::array(counter.pointer()), Argument::value(k, 1)});
    expected = expected * 31 + k;
    if (launch % 250 != 0) continue;
    space.read(&found, counter.pointer(), 4);
    ASSERT_EQ(found, expected) << "after " << launch;
  }
}

TEST_P(Backend, RunsKernelsExactlyAndInOrder) {
  const std::string suffix = GetParam() == Target::OpenCl ? "_" : "";  // `step` and `mix` are built in
  const std::uint64_t before = compilations();
  device->compile(sources[std::size_t(GetParam())], macros);
  const auto program = device->compile(sources[std::size_t(GetParam())], macros);
  EXPECT_EQ(compilations(), before + 1);
  check_arithmetic(memory::workspace(*device), program->kernel("step" + suffix));
  check_order(memory::workspace(*device), program->kernel("mix" + suffix));
  EXPECT_THAT([&] { program->kernel("absent"); }, fails_with("absent"));
}

TEST_P(Backend, AFailedBuildGivesTheLog) {
  EXPECT_THAT([&] { device->compile("nonsense here;", {}); },
              testing::AllOf(fails_with("could not build a kernel"), fails_with("nonsense")));
}

INSTANTIATE_TEST_SUITE_P(, Backend, testing::Values(Target::Cuda, Target::OpenCl, Target::Fortran, Target::C),
                         target_name);

TEST(Nvrtc, CompilesWithoutAGpu) {
  const EmptyCache cache;
  if (!nvrtc::missing(13000).empty()) GTEST_SKIP() << nvrtc::missing(13000);
  EXPECT_TRUE(nvrtc::compile(sources[0], macros, 80, 13000).starts_with("\177ELF"));
  const std::string ptx = nvrtc::compile(sources[0], macros, 990, 13000);
  EXPECT_THAT(ptx, testing::AllOf(HasSubstr("div.rn.f32"), HasSubstr("sqrt.rn.f32"), Not(HasSubstr("fma.rn"))));
}

TEST(HostCompiler, TakesACommandAndKeepsItsEntriesApart) {
  const EmptyCache cache;
  const std::uint64_t before = compilations();
  for (const int value : {1, 2, 1}) {
    const Variable compiler("CC", "cc -DVALUE=" + std::to_string(value));
    int (*function)() = nullptr;
    HostCompiler(Target::C).compile("int value(void) { return VALUE; }", {}).bind(function, "value");
    EXPECT_EQ(function(), value);
  }
  EXPECT_EQ(compilations(), before + 2);
}

TEST(HostCompiler, SaysWhatIsMissing) {
  const Variable path("PATH", "/nowhere"), c("CC", "no-such-cc"), fortran("FC", " ");
  EXPECT_THAT(HostCompiler(Target::C).missing(), HasSubstr("CC is 'no-such-cc', which is not a program"));
  EXPECT_THAT([] { HostCompiler(Target::Fortran).compile("end", {}); }, fails_with("install gfortran, set FC"));
}

TEST(Devices, LoadKernelsThatWereBuiltAheadOfTime) {
  const std::string image = HostCompiler(Target::C).build("void twice_entry(int** x) { **x *= 2; }", {}, "");
  const auto program = open(Target::C).load(std::as_bytes(std::span(image)));
  int value = 21;
  open(Target::C).make_queue()->launch(program->kernel("twice"), {}, std::array{Argument::array({&value})});
  EXPECT_EQ(value, 42);
}

TEST(Devices, AreListedWithTheirFlagsByName) {
  const std::string text = describe_devices();
  EXPECT_THAT(text, HasSubstr("in place on host memory"));
  if (text.find("version: OpenCL") == std::string::npos) return;
  EXPECT_THAT(text, HasSubstr("\"round_to_nearest\""));
  const Variable wanted("LOFT_DEVICE", "no such chip");
  EXPECT_THAT([] { find(Target::OpenCl); }, fails_with("LOFT_DEVICE is 'no such chip', which matches no device"));
}

}  // namespace
}  // namespace loft::device
