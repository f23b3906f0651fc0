// All that the front end knows of the standard containers: where one keeps the size that goes with its pointer.
#pragma once

#include <cstdint>
#include <optional>

#include "frontend/context.hpp"

namespace loft::frontend {

struct ContainerSize {
  enum class Kind { EndPointer, Count, Constant } kind;
  std::int64_t value;  // the number of elements, or the distance from the pointer to the member that tells
};

std::optional<ContainerSize> container_size(const Context& context, const clang::FieldDecl* pointer);
/// For the member that points past a container's last element, the one that points to its first. Otherwise null.
const clang::FieldDecl* start_of_container(const Context& context, const clang::FieldDecl* end);

}  // namespace loft::frontend
