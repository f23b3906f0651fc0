// The IR as text, for `--dump-ir`, tests and debugging.
#pragma once

#include <string>

#include "ir/nest.hpp"

namespace loft::ir {

std::string dump(const Expr& expr);
std::string dump(const Block& block);
std::string dump(const Nest& nest);
std::string dump(const Variant& variant);

}  // namespace loft::ir
