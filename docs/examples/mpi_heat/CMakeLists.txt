cmake_minimum_required(VERSION 3.25)
project(Heat LANGUAGES CXX)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED)
find_package(Loft REQUIRED)

add_executable(heat heat.cpp)
target_link_libraries(heat PRIVATE MPI::MPI_CXX)
loft_offload(heat)
