// The typed, structured IR between the front end and the printers.
//
// It has no pointers and no structs. Memory is a set of arrays of one scalar type each, so `bodies[i].mass` is
// element `7 * i + 6` of a float view of the buffer `bodies`. Expressions are immutable, shared and free of side
// effects; statements are plain values. Names are hints, which printers make legal and unique.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "plan/plan.hpp"

namespace loft::ir {

using plan::Op;
using plan::Scalar;

/// A place in the user's own source. `handle` is the front end's encoding of it, for diagnostics.
struct Location {
  std::uint64_t handle = 0;
  int line = 0;
};

/// Vectors have 2, 4, 8 or 16 lanes. They are loaded, stored, packed, split, negated and combined by `Add` to
/// `BitXor` with a vector of the same type.
struct Type {
  Scalar scalar = Scalar::I32;
  int lanes = 1;
  Type() = default;
  Type(Scalar element, int width = 1) : scalar(element), lanes(width) {}
  bool operator==(const Type&) const = default;
};

struct Node;
struct Variable;
struct Array;
struct Buffer;
struct Function;
using Expr = std::shared_ptr<const Node>;
using Var = std::shared_ptr<Variable>;
using ArrayRef = std::shared_ptr<Array>;
using BufferRef = std::shared_ptr<Buffer>;

struct Variable {
  std::string name;
  Type type;
  /// Set for a host variable, which the runtime computes from this before the launch. In a kernel it is a
  /// parameter, or a macro if its definition is an `Op::Constant`. Host-only operations occur nowhere else.
  Expr definition;
  bool temporary = false;  // the user did not name it
  int serial = 0;          // order of creation: sort by this, never by address
};

/// See `plan::Buffer`. The address and size are host expressions.
struct Buffer {
  std::string name;
  Expr address, size;
  BufferRef parent;
  int row_end = -1;
  std::vector<std::uint8_t> table;  // if not empty, the contents of an immutable buffer, which has no address
  std::string spelling;             // C++ that names the pointer at the loop, or empty
  bool updated_in_parts = false;    // by `+=` or the like on a bit-field or packed member, which cannot be atomic
};

enum class Space : std::uint8_t {
  Global,      // a view of `buffer`
  RowOffsets,  // the i64 byte offsets of the rows that `buffer` stands for, at the indices of their pointers
  Table,       // constant `values`
  Private,     // one for each execution of its declaration
  Shared,      // one for each GPU group; declared at the top of a kernel
  Scratch,     // views with the same `scratch` number share memory
  Results,
  Status,
};

struct Array {
  std::string name;
  Scalar element = Scalar::I32;
  Space space = Space::Global;
  BufferRef buffer;
  Expr size;                          // Private and Shared: elements, from literals and constants
  std::vector<std::uint64_t> values;  // Table
  std::vector<std::int64_t> shape;    // the extents that its C++ type has, outermost first; may be empty
  int scratch = 0;                    // index into the variant's scratch
};

/// Every node has exactly the type that it states; conversions are explicit. A subscript has any integer type.
struct Node {
  Op op = Op::Literal;
  Type type;
  std::vector<Expr> operands;
  std::uint64_t bits = 0;  // Literal: its value (see plan/scalar.hpp); otherwise as `Op` describes
  Var var;                 // Variable
  ArrayRef array;          // Load; First and End name their buffer through it
  /// Math: the name of the double function in <cmath> (`sqrt`, `fma`, `isnan`, `ldexp`), whatever the type;
  /// `popcount`, `clz` and `ctz` of u32 or u64, which give the operand's type and are defined at zero.
  /// Tunable: its name.
  std::string name;
  std::shared_ptr<const Function> function;  // Call
  Location at;                               // Load
};

struct Stmt;
using Block = std::vector<Stmt>;

/// A variable's scope is the rest of its block. Without a value it starts undefined.
struct Declare {
  Var var;
  Expr value;
};
struct DeclareArray {
  ArrayRef array;
};
struct Assign {
  Var var;
  Expr value;
  Location at;
};
/// A vector load or store covers consecutive elements, and is aligned to its size or to 16 bytes.
struct Store {
  ArrayRef array;
  Expr index, value;
  Location at;
};
/// A relaxed atomic update of one element of any scalar type, in global or shared memory.
struct Atomic {
  enum class Kind : std::uint8_t { Add, Mul, Min, Max, And, Or, Xor, Exchange, CompareExchange, Read };
  Kind kind;  // Min and Max ignore a NaN `value`
  ArrayRef array;
  Expr index, value;  // Read has no value
  Expr expected;
  Var previous;  // if set, is assigned the old value
  Location at;
};
struct If {
  Expr condition;
  Block then, otherwise;
};

/// What the user's attributes ask of a loop.
struct Hints {
  bool parallel = false;
  std::vector<std::int64_t> tile;
  std::int64_t unroll = 0, vectorize = 0;
};
/// Steps up from `begin` while below `end`. The body assigns neither the counter nor anything that the bounds use.
/// The front end's loops all have step 1.
struct For {
  enum class Run : std::uint8_t { Serial, Unrolled, Threads, Simd, ThreadsAndSimd };  // the last three on CPUs
  Var counter;
  Expr begin, end, step;
  Block body;
  Run run = Run::Serial;
  Hints hints;
  Location at;
};
/// Repeats until a `Break`.
struct While {
  Block body;
  Hints hints;
  Location at;
};
/// Leaves the innermost `For` or `While`.
struct Break {};
/// GPU: waits for the group, and orders its memory accesses.
struct Barrier {};
/// A failed assertion, as an index into `Nest::failures`. Execution goes on. Schedules turn it into a store.
struct Fail {
  int failure;
};
/// `Leave` jumps to the end of the enclosing `Scope` with its label. Neither outlives `remove_jumps`.
struct Scope {
  int label;
  Block body;
};
struct Leave {
  int label;
};

struct Stmt
    : std::variant<Declare, DeclareArray, Assign, Store, Atomic, If, For, While, Break, Barrier, Fail, Scope, Leave> {
  using variant::variant;
  template <class Kind>
  Kind* as() {
    return std::get_if<Kind>(this);
  }
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(this);
  }
};

/// A helper that stays a function: scalars in, one scalar out, and no memory but tables and private arrays.
struct Function {
  std::string name;
  std::vector<Var> parameters;
  Block body;
  Expr result;
};

}  // namespace loft::ir
