// The exception that Loft's runtime throws. Its message names the cause and, where there is one, the loop.
#pragma once

#include <stdexcept>

namespace loft {

class [[gnu::visibility("default")]] error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace loft
