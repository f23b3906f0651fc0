cmake_minimum_required(VERSION 3.25)
project(Consumer CXX)
find_package(Loft REQUIRED)

add_library(steps steps.cpp)
target_precompile_headers(steps PRIVATE print.hpp)
loft_offload(steps ${OFFLOAD})

add_executable(app main.cpp)
target_link_libraries(app steps)
