#include "emit/c/dialect.hpp"

namespace loft::emit::c {
namespace {

// The namespace lets the user's tables and functions hide the many names that nvcc declares.
constexpr Dialect cuda{
    .target = plan::Target::Cuda,
    .title = "CUDA kernels. Compile with --fmad=false.",
    .prologue = "namespace loft {",
    .epilogue = "}  // namespace loft",
    .kernel = "extern \"C\" __global__ void __launch_bounds__($0)",
    .function = "static __device__ inline ",
    .restricted = "__restrict__",
    .shared_array = "__shared__ ",
    .aligned = "__align__(16) ",
    .uniform_table = "static __constant__ const ",
    .divergent_table = "static __device__ const ",
    .long_suffix = "LL",
    .infinity = "__builtin_bit_cast(float, 0x7f800000u)",
    .nan = "__builtin_bit_cast(float, 0x7fc00000u)",
    .float_suffix = "f",
    .pack = "$T{$0}",
    .half_to_float = "  float y;\n  asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(y) : \"h\"(x));\n  return y;",
    .to_half = "  unsigned short y;\n  asm(\"cvt.rn.f16.f$n %0, %1;\" : \"=h\"(y) : \"$r\"(x));\n  return y;",
    .thread = "threadIdx.$x",
    .group = "blockIdx.$x",
    .groups = "gridDim.$x",
    .group_barrier = "__syncthreads();",
    .unroll = "#pragma unroll",
};

constexpr Dialect opencl{
    .target = plan::Target::OpenCl,
    .title = "OpenCL C 1.2 kernels. Build with -cl-fp32-correctly-rounded-divide-sqrt.",
    .prologue = "#pragma OPENCL FP_CONTRACT OFF",
    .kernel = "__kernel __attribute__((reqd_work_group_size($1))) void",
    .function = "static inline ",
    .restricted = "restrict",
    .global = "__global ",
    .local = "__local ",
    .shared_array = "__local ",
    .aligned = "__attribute__((aligned(16))) ",
    .uniform_table = "__constant ",
    .divergent_table = "__constant ",
    .long_suffix = "L",
    .infinity = "(1.0f / 0.0f)",  // not every driver's INFINITY can initialise a table
    .nan = "(0.0f / 0.0f)",
    .pack = "($T)($0)",
    .half_to_float = "  return vload_half(0, (const half*)&x);",
    .to_half = "  ushort y;\n  vstore_half_rte(x, 0, (half*)&y);\n  return y;",
    .thread = "get_local_id($n)",
    .group = "get_group_id($n)",
    .groups = "get_num_groups($n)",
    .group_barrier = "loft_barrier();",
    .barrier_macro = R"(#ifdef POCL_DEVICE_ADDRESS_BITS  // PoCL takes a branch right after a barrier to be uniform
#define loft_barrier() do { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); __asm__ volatile(""); } while (0)
#else
#define loft_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif)",
    .unroll = "#pragma unroll",
};

constexpr Dialect c11{
    .target = plan::Target::C,
    .title = "C11 kernels. Compile with -ffp-contract=off.",
    .prologue = "#include <math.h>\n#include <stdbool.h>\n#include <stdint.h>",
    .kernel = "void",
    .function = "static inline ",
    .restricted = "restrict",
    .aligned = "_Alignas(64) ",
    .uniform_table = "static const ",
    .divergent_table = "static const ",
    .long_suffix = "L",
    .infinity = "INFINITY",
    .nan = "NAN",
    .float_suffix = "f",
    .pack = "($T){$0}",
    .half_to_float = "  return __extension__(union { uint16_t bits; _Float16 value; }){x}.value;",
    .to_half = "  return __extension__(union { _Float16 value; uint16_t bits; }){(_Float16)x}.bits;",
    .unroll = "#pragma GCC unroll",
};

}  // namespace

const Dialect& dialect_of(plan::Target target) {
  return target == plan::Target::Cuda ? cuda : target == plan::Target::OpenCl ? opencl : c11;
}

}  // namespace loft::emit::c
