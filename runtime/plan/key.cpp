#include "plan/key.hpp"

namespace loft::plan {
namespace {

bool starts_node(std::string_view key) { return key.front() == '(' || key.front() == key_wildcard; }

void skip_node(std::string_view& key) {
  int depth = 0;
  do {
    depth += key.front() == '(' ? 1 : key.front() == ')' ? -1 : 0;
    key.remove_prefix(1);
  } while (depth > 0 && !key.empty());
}

}  // namespace

bool keys_overlap(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    if ((a.front() == key_wildcard || b.front() == key_wildcard) && starts_node(a) && starts_node(b)) {
      skip_node(a);
      skip_node(b);
    } else if (a.front() == b.front()) {
      a.remove_prefix(1);
      b.remove_prefix(1);
    } else {
      return false;
    }
  }
  return a.empty() && b.empty();
}

}  // namespace loft::plan
