// Where this copy of Loft lies. An installation may be moved, so nothing is compiled in.
#pragma once

#include <string>

#include <llvm/ADT/StringRef.h>

namespace loft {

/// The plugin or the tool, whichever holds this code.
std::string translator_path();

/// A path under the installation's prefix.
std::string installed_path(llvm::StringRef relative);

}  // namespace loft
