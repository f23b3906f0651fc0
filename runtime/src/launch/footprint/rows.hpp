// Follows the pointers of `vector<vector<T>>` and `T**` to the rows that a loop reaches, and finds the range of each.
#pragma once

#include <optional>
#include <vector>

#include "launch/footprint/shape.hpp"

namespace loft::launch {

struct Row {
  int buffer = 0;
  int parent = -1;         // the row that holds its pointer, or -1 if the parent buffer is no set of rows
  std::int64_t slot = 0;   // the pointer's offset there
  std::int64_t index = 0;  // its subscript, for messages
  Address address = 0;
  std::optional<std::int64_t> size;
  memory::Range read, written, maybe_written;
  bool may_fault = false;
};

struct Rows {
  std::vector<Row> list;     // a parent comes before its rows
  std::optional<int> stray;  // a buffer whose rows cannot be found, or one of which the loop surely leaves
};

/// `addresses` are those of the buffers that have no parent. The pointers that it reads go into `values.inputs`.
Rows find_rows(Evaluator& values, const Shape& shape, const std::vector<Address>& addresses);

/// Whether the same subscripts lead to both.
bool on_same_path(const std::vector<Row>& rows, int first, int second);

}  // namespace loft::launch
