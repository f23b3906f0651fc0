// The names that a kernel's variables must leave alone. None of them ends in an underscore, so adding one frees it.
#include <algorithm>

#include "emit/names.hpp"
#include "emit/text.hpp"

namespace loft::emit {
namespace {

using Words = std::unordered_set<std::string_view>;

Words words(std::initializer_list<std::string_view> lists) {
  Words all;
  for (const std::string_view list : lists) {
    for (const std::string_view word : split(list, ' ')) all.insert(word);
  }
  return all;
}

constexpr std::string_view c_words =
    "alignas alignof asm assert auto bool break case char const constexpr continue default do double else enum errno "
    "extern false float for goto i386 if inline int linux long main math_errhandling nullptr register restrict return "
    "short signed sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual union unix "
    "unsigned void volatile while";

constexpr std::string_view cuda_words =
    "and and_eq bitand bitor blockDim blockIdx catch class compl concept const_cast consteval constinit co_await "
    "co_return co_yield decltype delete dim3 dynamic_cast explicit export friend gridDim L_ctermid L_cuserid L_tmpnam "
    "loft memcpy mutable namespace new noexcept not not_eq operator or or_eq P_tmpdir private protected public "
    "reinterpret_cast requires static_cast stderr stdin stdout template this threadIdx throw try typeid typename using "
    "virtual warpSize xor xor_eq";

constexpr std::string_view opencl_words =
    "barrier complex constant generic global imaginary kernel kernel_exec local mem_fence pipe private quad read_only "
    "read_write uniform vec_step write_only";

constexpr std::string_view element_words =
    "bool char double float half int long longlong quad short uchar uint ulong ulonglong ushort";

/// Kernels may call these, with or without a final `f`.
constexpr std::string_view maths_words =
    "abs acos acosh asin asinh atan atan2 atanh cbrt ceil clz copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs "
    "fdim floor fma fmax fmin fmod fpclassify hypot ilogb isfinite isgreater isgreaterequal isinf isless islessequal "
    "islessgreater isnan isnormal isunordered ldexp lgamma llabs llrint llround log log10 log1p log2 logb lrint lround "
    "max min nearbyint nextafter popcount pow remainder rint round scalbln scalbn signbit sin sinh sqrt tan tanh "
    "tgamma trunc";

/// What <math.h> and OpenCL C declare besides. A local variable may hide these.
constexpr std::string_view library_words =
    "abs_diff acospi add_sat all any asinpi atan2pi atanpi bitselect clamp cospi cross ctz degrees distance dot drem "
    "exit fast_distance fast_length fast_normalize finite fract free frexp gamma hadd isequal isnotequal isordered j0 "
    "j1 jn length lgamma_r mad mad24 mad_hi mad_sat malloc maxmag memcpy memmove memset minmag mix modf mul24 mul_hi "
    "nan nexttoward normalize pown powr prefetch printf radians read_mem_fence remquo rhadd rootn rotate rsqrt scalb "
    "select shuffle shuffle2 sign signgam significand sincos sinpi smoothstep step sub_sat tanpi upsample "
    "wait_group_events write_mem_fence y0 y1 yn";

/// Fortran reserves nothing, but a variable hides the intrinsic of its name. These are the ones that kernels call.
constexpr std::string_view fortran_words =
    "abs acos acosh aint anint asin asinh atan atan2 atanh cos cosh erf erfc exp gamma huge iand ieor int ior "
    "iso_c_binding leadz log log10 log_gamma logical max merge min mod not popcnt real reshape shifta shiftl shiftr "
    "sign sin sinh size sqrt tan tanh trailz transfer bge bgt ble blt hypot selected_int_kind";

/// A procedure with the name of any other intrinsic draws a warning.
constexpr std::string_view fortran_library_words =
    "achar adjustl adjustr aimag all allocated alog alog10 amax0 amax1 amin0 amin1 amod any associated bessel_j0 "
    "bessel_j1 bessel_jn bessel_y0 bessel_y1 bessel_yn bit_size btest cabs ccos ceiling cexp char clog cmplx conjg "
    "count cpu_time cshift csin csqrt dabs dacos dasin datan datan2 dble dcos dcosh ddim dexp digits dim dint dlog "
    "dlog10 dmax1 dmin1 dmod dnint dot_product dprod dshiftl dshiftr dsign dsin dsinh dsqrt dtan dtanh eoshift epsilon "
    "erfc_scaled exponent findloc float floor fraction iabs iachar iall iany ibclr ibits ibset ichar idim idint "
    "idnint ifix index iparity ishft ishftc isign kind lbound len len_trim lge lgt lle llt maskl maskr matmul max0 "
    "max1 maxexponent maxloc maxval merge_bits min0 min1 minexponent minloc minval modulo mvbits nearest new_line nint "
    "norm2 null pack parity poppar precision present product radix random_number random_seed range rank reduce repeat "
    "rrspacing scale scan set_exponent shape sngl spacing spread storage_size sum tiny transpose trim ubound unpack "
    "verify";

bool has_prefix(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool is_function_in(const Words& set, std::string_view name) {
  return set.contains(name) ||
         ((name.ends_with('f') || name.ends_with('l')) && set.contains(name.substr(0, name.size() - 1)));
}

/// Headers define more macros than a list could keep up with, and nearly all are in capitals.
bool looks_like_macro(std::string_view name) {
  return has_prefix(name, {"M_", "CL_", "CLK_"}) ||
         (std::ranges::count_if(name, [](char c) { return c >= 'A' && c <= 'Z'; }) > 2 &&
          std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; }));
}

bool is_vector_type(std::string_view name) {
  static const Words elements = words({element_words});
  return elements.contains(name.substr(0, name.find_first_of("0123456789")));
}

bool is_reserved_in_c_family(plan::Target target, std::string_view name, bool file_scope) {
  static const Words common = words({c_words}), cuda = words({cuda_words}), opencl = words({opencl_words}),
                     maths = words({maths_words}), library = words({library_words});
  if (common.contains(name) || is_function_in(maths, name) || looks_like_macro(name)) return true;
  const bool typedef_name =
      name.ends_with("_t") && (file_scope || has_prefix(name, {"int", "uint", "size", "ptrdiff", "image", "sampler",
                                                               "event", "queue", "clk_", "ndrange", "reserve_id"}));
  if (typedef_name) return true;
  if (target == plan::Target::Cuda) {
    return cuda.contains(name) || is_vector_type(name) || has_prefix(name, {"atomic", "cuda", "make_"});
  }
  if (file_scope && is_function_in(library, name)) return true;
  if (target == plan::Target::C) return false;
  if (file_scope && has_prefix(name, {"async_", "half_", "native_", "read_", "write_", "work_group_"})) return true;
  return opencl.contains(name) || is_vector_type(name) ||
         has_prefix(name, {"as_", "atom_", "atomic_", "cl_", "cles_", "convert_", "get_", "vload", "vstore"});
}

bool is_reserved_in_fortran(std::string_view name, bool file_scope) {
  static const Words called = words({fortran_words}), library = words({fortran_library_words});
  const bool binding =
      has_prefix(name, {"c_int", "c_float", "c_double", "c_bool", "c_ptr", "c_f_pointer", "c_loc", "c_null_ptr"});
  return binding || called.contains(name) || (file_scope && (library.contains(name) || name.starts_with("c_")));
}

}  // namespace

bool is_reserved(plan::Target target, const std::string& name, bool file_scope) {
  if (name.starts_with("loft_")) return true;
  return target == plan::Target::Fortran ? is_reserved_in_fortran(name, file_scope)
                                         : is_reserved_in_c_family(target, name, file_scope);
}

}  // namespace loft::emit
