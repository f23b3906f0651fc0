// Device memory for the CUDA programs.
#include "cuda.cuh"

namespace bench::device {

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  require(cudaMalloc(&memory, bytes));
  return memory;
}

void release(void* memory) { cudaFree(memory); }
void upload(void* to, const void* from, std::size_t bytes) {
  require(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice));
}
void download(void* to, const void* from, std::size_t bytes) {
  require(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
}

void wait() {
  require(cudaGetLastError());
  require(cudaDeviceSynchronize());
}

}  // namespace bench::device
