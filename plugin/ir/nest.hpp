// A parallel loop as the front end delivers it, and the kernels that a schedule makes of it.
#pragma once

#include <string>
#include <vector>

#include "ir/ir.hpp"

namespace loft::ir {

/// A host scalar that the loop assigns: a reduction, a scan or a last value. The body uses `var` without declaring
/// it. Carried variable k is the plan's result k.
struct Carried {
  Var var;
  Expr address;          // host
  Expr stored;           // host: the read of what is at `address` before the loop
  Expr initial;          // host: the value on entering the first iteration
  Expr final;            // host: if set, the value after the loop, and the body does not use `var`
  bool element = false;  // it is an array element with a fixed subscript
  Location at;
  int rerun_if_nan = -1;  // the failure that kernels report if the result is a NaN
};

struct Nest {
  std::string name;  // a legal identifier in every target, unique to this loop and instantiation
  std::string file;
  For loop;  // its bounds are host expressions
  std::vector<Carried> carried;
  std::vector<plan::Failure> failures;
  bool contract = false;  // the user lets any `a * b + c` fuse
};

/// How a Fortran kernel sees a global array. The expressions are the host's.
struct Shape {
  ArrayRef array;
  std::vector<Expr> leading;  // the extents before the last, fastest first
  Expr first;                 // the least last subscript; null for zero
};

/// A GPU kernel's body is the work of one thread. A CPU kernel has no groups, and its body is the whole work.
struct Kernel {
  std::string name;
  Block body;
  std::vector<Expr> groups, threads;  // host expressions; `threads` are literals or constants
  std::vector<Shape> shapes;          // set by `emit::lower_for_fortran`
  /// CUDA: how many groups the registers of a multiprocessor must hold, as a literal or constant. Null for any.
  Expr resident;
};

struct Scratch {
  Expr bytes;
  plan::Scratch::Fill fill = plan::Scratch::Fill::None;
};

/// See `plan::Variant`.
struct Variant {
  std::string name;
  std::string description;  // the schedule in words, for remarks and comments
  std::vector<plan::Target> targets;
  Expr condition;  // host; null for always
  /// Host, a literal or constant: true lets the kernels' global arrays be `restrict`. Null for false.
  Expr disjoint;
  std::vector<Var> constants;  // those that printers need though no statement uses them, such as LOFT_NARROW
  std::vector<Scratch> scratch;
  std::vector<Kernel> kernels;
  bool checking = false;
  bool sliced = false;
  int repeats = 1;
  BufferRef source, destination;
};

/// What a kernel uses and does not declare, in order of first use. Its parameters are `arrays`, then `values`.
struct Signature {
  std::vector<ArrayRef> arrays;
  std::vector<Var> values;
  std::vector<Var> constants;
  std::vector<ArrayRef> tables;
  std::vector<std::shared_ptr<const Function>> functions;  // callees first
};
Signature signature_of(const Kernel& kernel);

}  // namespace loft::ir
