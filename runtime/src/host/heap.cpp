#include "host/heap.hpp"

#include <dlfcn.h>
#include <malloc.h>

#include <algorithm>
#include <initializer_list>

namespace loft::host {
namespace {

const void* module_of(const char* symbol) {
  Dl_info info{};
  return dladdr(dlsym(RTLD_DEFAULT, symbol), &info) ? info.dli_fbase : nullptr;
}

bool malloc_tells_sizes() { return module_of("malloc") == module_of("malloc_usable_size"); }

/// Whether the program has the standard library's operators new, which call malloc, or those of malloc's own library.
bool new_uses_malloc() {
  const void* library = module_of("_ZSt9terminatev");
  const void* allocator = module_of("malloc");
  const std::initializer_list<const char*> operators{"_Znwm", "_Znam", "_ZnwmSt11align_val_t", "_ZnamSt11align_val_t"};
  return std::ranges::all_of(operators, [&](const char* symbol) {
    const void* module = module_of(symbol);
    return module && (module == library || module == allocator);
  });
}

}  // namespace

std::optional<std::int64_t> block_size(memory::Address block, bool from_new) {
  static const bool for_malloc = malloc_tells_sizes();
  static const bool for_new = for_malloc && new_uses_malloc();
  if (block == 0) return 0;
  if (!(from_new ? for_new : for_malloc)) return std::nullopt;
  return malloc_usable_size(reinterpret_cast<void*>(block));
}

}  // namespace loft::host
