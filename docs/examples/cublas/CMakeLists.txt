cmake_minimum_required(VERSION 3.25)
project(Product LANGUAGES CXX)
find_package(CUDAToolkit REQUIRED)
find_package(Loft REQUIRED)

add_executable(product product.cpp)
target_link_libraries(product PRIVATE CUDA::cublas)
loft_offload(product)
