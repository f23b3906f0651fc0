#include "installation.hpp"

#include <dlfcn.h>
#include <link.h>

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace loft {

std::string translator_path() {
  Dl_info symbol;
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&translator_path), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  llvm::SmallString<256> path;
  const char* loaded_as = *object->l_name ? object->l_name : "/proc/self/exe";
  return llvm::sys::fs::real_path(loaded_as, path) ? loaded_as : path.str().str();
}

std::string installed_path(llvm::StringRef relative) {
  llvm::SmallString<256> path(llvm::sys::path::parent_path(llvm::sys::path::parent_path(translator_path())));
  llvm::sys::path::append(path, relative);
  return path.str().str();
}

}  // namespace loft
