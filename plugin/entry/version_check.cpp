// Clang's interfaces change with each release, and in the wrong compiler the plugin would crash or do nothing. So it
// checks its host as soon as it is loaded.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include <clang/Basic/Version.inc>

namespace {

[[gnu::constructor(101)]] void check_host() {
  // `clang::getClangFullVersion()`, from the program itself rather than from the plugin's own libraries.
  using Function = std::string (*)();
  void* const symbol = dlsym(dlopen(nullptr, RTLD_LAZY), "_ZN5clang19getClangFullVersionB5cxx11Ev");
  const std::string host = symbol ? reinterpret_cast<Function>(symbol)() : "a compiler that is not Clang";
  if (host.find("version " CLANG_VERSION_MAJOR_STRING ".") != std::string::npos) return;
  std::fprintf(stderr,
               "loft: error: this plugin is for Clang " CLANG_VERSION_MAJOR_STRING
               ", but was loaded into %s\n"
               "loft: note: use clang++-" CLANG_VERSION_MAJOR_STRING ", or translate with the 'loft' command\n",
               host.c_str());
  std::_Exit(1);
}

}  // namespace
