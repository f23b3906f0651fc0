// The scalar types and operations that the translator's IR and the runtime's launch plans have in common, and
// the one definition of their arithmetic. A value is 64 bits: integers are sign- or zero-extended, and every
// floating-point type is held as the bits of the equal double.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace loft::plan {

/// `Index` is signed. It has 32 bits in a GPU kernel whose constant `LOFT_NARROW` is 1, and otherwise 64.
/// `F16` is for storage only: it is loaded, stored, copied and cast. `Bool` is a byte in memory and as an argument.
enum class Scalar : std::uint8_t { Bool, I8, U8, I16, U16, I32, U32, I64, U64, Index, F16, F32, F64 };

enum class Op : std::uint8_t {
  Literal,

  // Arithmetic, as C++ defines it when operands and result all have one type: nothing is promoted, and 8- and
  // 16-bit results wrap. A shift's count has the type of its left operand.
  Cast,
  Bitcast,
  Neg,
  Not,
  BitNot,
  Add,
  Sub,
  Mul,
  Div,
  Rem,
  Shl,
  Shr,
  BitAnd,
  BitOr,
  BitXor,
  Min,  // integers only
  Max,  // integers only
  Eq,
  Ne,
  Lt,
  Le,
  And,     // evaluates its second operand only if it must
  Or,      // likewise
  Select,  // condition, then, else: evaluates only the operand it yields

  // Only in the IR.
  Variable,
  Load,  // operand: the index of the first element
  Math,
  Call,
  Lane,    // lane `bits` of a vector
  Pack,    // a vector of the operands
  Thread,  // GPU: index in the group along axis `bits`
  Group,   // GPU: index of the group along axis `bits`
  Groups,  // GPU: number of groups along axis `bits`

  // Only on the host.
  Root,          // address number `bits` of those that the glue passes
  Read,          // what is stored at the operand's address
  Probe,         // the same, but zero if that address is unreadable
  TableAddress,  // address of table number `bits`
  HostMath,      // function number `bits` of plan/maths.hpp
  Constant,      // the operand if the kernel can be compiled for it, else `bits`; defined as a macro in the kernel
  Tunable,       // the tuner's choice among the other operands, else the first
  Units,         // multiprocessors, or CPU threads
  IsGpu,
  MaxThreads,      // in a group
  SharedBytes,     // in a group
  HasMatrixUnits,  // the device multiplies 8x4 by 4x8 doubles in one instruction
  First,           // offset of the first byte that the loop can reach in buffer `bits`
  End,             // offset past the last such byte
  Disjoint,        // no byte that the loop writes through one buffer is reachable through another
  Narrow,          // every counter and every subscript fits 31 bits, with 2^24 to spare
  Separate,        // separation number `bits` holds
  NeverFails,      // none of the plan's `checks` can be reached
  Slice,           // the operand, which is the parallel loop's begin (`bits` 0) or end (1); or that bound of a slice

  // Only in the subscripts and guards of a plan's accesses.
  Counter,  // each integer from the first operand up to, and without, the second
  Unknown,  // depends on data; if it has operands, it lies between them, inclusive
};

constexpr bool is_float(Scalar type) { return type >= Scalar::F16; }
constexpr bool is_integer(Scalar type) { return type != Scalar::Bool && !is_float(type); }
constexpr bool is_signed(Scalar type) {
  using enum Scalar;
  return type == I8 || type == I16 || type == I32 || type == I64 || type == Index;
}
constexpr int size_of(Scalar type) {
  using enum Scalar;
  switch (type) {
    case Bool:
    case I8:
    case U8: return 1;
    case I16:
    case U16:
    case F16: return 2;
    case I32:
    case U32:
    case F32: return 4;
    default: return 8;
  }
}
constexpr Scalar integer_type(int bytes, bool has_sign) {
  return Scalar(int(Scalar::I8) + 2 * std::countr_zero(unsigned(bytes)) + (has_sign ? 0 : 1));
}
constexpr bool is_arithmetic(Op op) { return op >= Op::Cast && op <= Op::Select; }
constexpr bool is_comparison(Op op) { return op >= Op::Eq && op <= Op::Le; }
constexpr bool is_host_only(Op op) { return op >= Op::Root && op < Op::Counter; }

std::string_view name_of(Scalar type);
std::string_view name_of(Op op);

/// The value whose representation in memory is the low bytes of `stored`.
std::uint64_t from_storage(Scalar type, std::uint64_t stored);
/// The inverse of `from_storage`.
std::uint64_t to_storage(Scalar type, std::uint64_t value);

/// Applies an arithmetic operation to operands of type `from`. It is total: what C++ leaves undefined, such as
/// an integer division by zero, gives some value.
std::uint64_t apply(Op op, Scalar result, Scalar from, std::uint64_t a, std::uint64_t b = 0, std::uint64_t c = 0);

}  // namespace loft::plan
