// Keys say which instantiation of a template is running. The translator predicts them and the program computes them.
//
// A key is a tree in parentheses: `std::vector<const float*>` is `(vector(*(c(Pf)))(allocator...))`. In a prediction,
// a wildcard stands for any one node.
#pragma once

#include <string_view>

namespace loft::plan {

constexpr char key_wildcard = '?';

/// Whether one key could satisfy both. Either may have wildcards.
bool keys_overlap(std::string_view a, std::string_view b);

}  // namespace loft::plan
