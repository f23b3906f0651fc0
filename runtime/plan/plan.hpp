// A launch plan: all that the runtime knows of one loop. The translator writes it into the glue as JSON.
//
// It is data rather than code so that glue compiles quickly, and so that ranges and dependences are worked out
// at launch, where `a[i * n + j]` is linear because `n` is a number.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "plan/scalar.hpp"

namespace loft::plan {

enum class Target : std::uint8_t { Cuda, OpenCl, Fortran, C };

/// An index into `Plan::values`.
using Id = std::int32_t;
constexpr Id none = -1;

/// Operands precede their users. Values are computed on demand, so a `Read` that no one needs is not made.
struct Value {
  Op op = Op::Literal;
  Scalar type = Scalar::I64;
  std::vector<Id> operands;
  std::uint64_t bits = 0;
  std::string name;  // of a Constant's macro or a Tunable; otherwise for readers only
};

/// Host memory that the loop reaches through one pointer.
///
/// A buffer with a `parent` stands for rows: the memory behind each pointer that the loop loads from the parent,
/// as in `T**`. Kernels see the rows as one array, and a second (`RowOffsets`), laid out like the parent, that
/// holds in each such pointer's place the byte offset of its row in the first, as an i64.
struct Buffer {
  std::string name;
  Id address = none;
  Id size = none;  // bytes known to exist from `address` on; subscripts that depend on data stay within them
  int parent = -1;
  int row_end = -1;        // rows: distance from a row's pointer to the pointer past its end, if there is one
  bool immutable = false;  // a table: upload it once
};

/// An `Update` commutes with other updates, and the kernels make it atomic or private.
enum class Mode : std::uint8_t { Read, Write, Update };

struct Access {
  int buffer = 0;
  Mode mode = Mode::Read;
  Id offset = none;  // in bytes from the buffer's address, or from the start of the row
  int size = 0;
  Id guard = none;           // the access is made where this is true
  std::vector<Id> counters;  // of the enclosing loops, the parallel one first
  Id slot = none;            // rows: byte offset of the row's pointer in the parent, or in the parent's row
  int parent_access = -1;    // rows: the read of that pointer
  int element = 0;           // `Scalar` of the access, for comparing results
  bool scanned = false;      // a store at a running count, as in compaction: it must be shown to meet no other access
  bool accumulates = false;  // an update that is not atomic: it must be shown to meet none of another iteration
  bool revised = false;      // every iteration makes this read, and may then change the element
};

/// The claim that among these accesses no write meets another access in iterations that agree on the counters
/// `same` and differ in `differing`. An access outside that loop counts as made in each of its iterations.
/// `same` may also list `Unknown` values that are equal in those iterations.
struct Separation {
  std::vector<int> accesses;
  std::vector<Id> same;
  Id differing = none;
};

/// An assertion that faster variants leave out when `NeverFails` shows that it holds.
struct Check {
  Id guard = none;  // it fails where this is true
  std::vector<Id> counters;
};

/// A host scalar that the loop assigns. Kernels leave result k in the 8-byte slot k of `Results`.
struct Result {
  std::string name;
  Scalar type = Scalar::I64;
  Id address = none;
  Id initial = none;          // the Read of its value before the loop
  Id value = none;            // if set, the host computes the result and the slot is unused
  bool reassociated = false;  // compare within a tolerance
};

/// Kernels report failure k by storing k + 1 in `Status`, an i32.
struct Failure {
  std::string message;  // begins with file and line
  bool rerun = false;   // not an error: discard the results and run the original loop, which rewrites all stores
};

/// Device memory for one launch. `ZeroOnce` is zero at the first launch, and the kernels leave it so.
struct Scratch {
  enum class Fill : std::uint8_t { None, Zero, ZeroOnce };
  Id bytes = none;
  Fill fill = Fill::None;
};

/// One parameter of a kernel. An array's element 0 is at the buffer's address, which may lie outside the range
/// that is on the device. Device addresses equal host addresses modulo 16.
///
/// CUDA: a value or a pointer. OpenCL: a value, or a `cl_mem` followed by a signed 64-bit byte offset.
/// C and Fortran: `void <kernel>_entry(void* const* arguments)` takes each array's address, or that of the value.
/// No parameter has type `Index` or `F16`.
struct Parameter {
  enum class Kind : std::uint8_t { Value, Buffer, RowOffsets, Scratch, Results, Status };
  Kind kind = Kind::Value;
  int index = 0;             // of the value, buffer or scratch
  std::string fixed;         // a macro that the runtime may define as this value when it proves stable
  bool bounds_loop = false;  // of an inner loop, which the compiler could then unroll
};

struct Step {
  std::string kernel;
  std::vector<Parameter> parameters;
  std::vector<Id> groups, threads;  // one to three axes, the fastest first; empty on a CPU
};

/// One way to run the loop. The runtime takes the first for its target whose condition holds.
struct Variant {
  std::string name;
  std::vector<Target> targets;
  Id condition = none;
  std::vector<Id> constants;  // the macros that its source is compiled with
  std::vector<Scratch> scratch;
  std::vector<Step> steps;
  bool uses_double = false;
  /// Only for LOFT_VERIFY: runs iterations out of order and checks subscripts against extents.
  bool checking = false;
  bool sliced = false;  // it takes the parallel loop's bounds through `Op::Slice`, so it can run a part of the loop
  /// If above 1 (and then odd), it stands for that many consecutive launches that differ only in exchanging
  /// buffers `source` and `destination`. It leaves `source` as it was, so one more such launch must follow.
  int repeats = 1;
  int source = -1, destination = -1;
};

struct Plan {
  std::string file;
  int line = 0;
  std::vector<Value> values;
  Id trips = none;  // of the parallel loop; nothing else may be computed when it is zero
  Id work = none;   // a rough count of operations, as an f64
  std::vector<std::vector<std::uint8_t>> tables;
  std::vector<Buffer> buffers;
  std::vector<Access> accesses;
  std::vector<Separation> separations;
  std::vector<Check> checks;
  std::vector<Result> results;
  std::vector<Failure> failures;
  std::vector<Variant> variants;
  /// For LOFT_VERIFY: floating-point values may differ from the serial ones (maths functions, reassociation, fusing).
  bool approximate = false;
  bool unordered = false;  // likewise: what is stored depends on the order of explicit atomics
  /// If not empty, the plan stands for the loop at `line` and for these, which follow it. Where it cannot be launched,
  /// nothing is done, and their own plans have their turn.
  std::vector<int> fused_lines;
};

std::string to_json(const Plan& plan);
Plan from_json(std::string_view text);

}  // namespace loft::plan
