// Device memory for the OpenACC programs.
#include <openacc.h>

#include <stdexcept>

#include "array.hpp"

namespace bench::device {

void* allocate(std::size_t bytes) {
  // Otherwise libgomp would run the loops on the host without a word.
  if (acc_get_num_devices(acc_device_nvidia) == 0) throw std::runtime_error("OpenACC finds no NVIDIA device");
  void* memory = acc_malloc(bytes);
  if (memory == nullptr) throw std::runtime_error("the device is out of memory");
  return memory;
}

void release(void* memory) { acc_free(memory); }
void upload(void* to, const void* from, std::size_t bytes) { acc_memcpy_to_device(to, const_cast<void*>(from), bytes); }
void download(void* to, const void* from, std::size_t bytes) {
  acc_memcpy_from_device(to, const_cast<void*>(from), bytes);
}
void wait() { acc_wait_all(); }

}  // namespace bench::device
