// What one host statement does to memory, as a table that the translator writes and the runtime evaluates just
// before the statement runs. It is data so that it can reach private members, and costs nothing to compile.
//
// For `a[k] += 1` on a std::vector<int>, with the arguments `&a` and `k`:
//
//   0 Argument 0    1 Load %0    2 Argument 1    3 Constant 4    4 Multiply %2 %3    5 Offset %1 %4
//   Write %5 %3     End
#pragma once

namespace loft::host {

using Word = long long;

enum class Op : unsigned char {
  // Terms. Each stands for a set of 64-bit values, and its operands come before it.
  Constant,    // n
  Argument,    // number n
  Unknown,     // any value
  Fresh,       // an address of which the device has no copy
  Load,        // |n| bytes at a, signed if n is negative, once the first b steps have run
  Offset,      // the pointer a, moved by b bytes
  Within,      // the pointer a, which stays between b and c
  Index,       // a; if that is unknown, from 0 to n - 1
  Add,         // a + b
  Multiply,    // a * b
  Divide,      // a / b
  Remainder,   // a % b
  ShiftRight,  // a >> b
  Mask,        // a & b
  Convert,     // a as an integer of |n| bytes, signed if n is negative
  Natural,     // a, or unknown if that may be negative
  Less,        // a < b
  Equal,       // a == b
  And,         // a && b
  Or,          // a || b
  Select,      // a ? b : c
  Trips,       // how many steps of b cover the distance a; if n is 1, the steps may run backwards
  Counter,     // from 0 to a - 1

  // Steps, in the statement's order. Most concern the b bytes at a.
  Read,
  Write,        // c is the value stored, if it is known
  Discard,      // the bytes die
  Free,         // the block at a dies; it is from malloc if n is 0, from new if n is 1
  Copy,         // from c
  Fill,         // with the value c, of n bytes
  ReadText,     // up to the first zero
  Post,         // a non-blocking call, whose request is at c; it writes if n is 1
  Complete,     // a wait for requests of n bytes each
  Scalar,       // some scalar that is in no array is read or changed
  Wait,         // a clock is read
  Exit,         // the program ends
  Synchronise,  // anything may happen
  End,
};

struct Node {
  enum Flag : unsigned {
    Certain = 1,  // step: where its guard holds it runs to the end, and a Write reads nothing
    Late = 2,     // step: it follows the statement's one call of an instrumented function
    Quiet = 4,    // Write: only Loads need to know of it
    Settles = 8,  // Write: a container drops its storage. Load: of the storage that is dropped
    Safe = 16,    // Load: it cannot fault
    Redo = 32,    // Copy: the host has made it already, from bytes that may have been stale
  };

  Op op;
  int a = -1, b = -1, c = -1;
  Word n = 0;
  int guard = -1;  // a step runs only where this term is true
  int loop = 0;    // nodes within one outermost host loop share a number above 0
  unsigned flags = 0;
};

}  // namespace loft::host
