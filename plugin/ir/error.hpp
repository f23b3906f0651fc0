// How the stages without Clang speak to the user. A bug in Loft is a `std::logic_error` instead.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "ir/ir.hpp"

namespace loft::ir {

struct Message {
  Location at;
  std::string text;
};

/// The user's loop cannot be translated.
struct UserError : std::runtime_error {
  UserError(Location where, const std::string& text, std::vector<Message> more = {})
      : std::runtime_error(text), at(where), notes(std::move(more)) {}
  Location at;
  std::vector<Message> notes;
  std::string attribute;  // if set, a fix-it inserts it before the parallel loop
};

}  // namespace loft::ir
