# A Fortran program that calls a C++ parallel loop, and also uses the Fortran that Loft makes of another.
cmake_minimum_required(VERSION 3.25)
project(Mixed LANGUAGES CXX Fortran)
find_package(Loft REQUIRED)

# These loops run wherever LOFT_BACKEND says.
add_library(sections STATIC sections.cpp)
loft_offload(sections)

# This one becomes a Fortran module, which needs neither C++ nor libloft.
add_custom_command(
  OUTPUT generated/smooth.f90
  COMMAND Loft::tool --targets=fortran ${CMAKE_CURRENT_SOURCE_DIR}/smooth.cpp -o generated -- -std=c++20
  DEPENDS smooth.cpp Loft::tool
  VERBATIM)

add_executable(mixed main.f90 ${CMAKE_CURRENT_BINARY_DIR}/generated/smooth.f90)
target_compile_options(mixed PRIVATE -ffp-contract=off)
target_link_libraries(mixed PRIVATE sections)
set_target_properties(mixed PROPERTIES LINKER_LANGUAGE Fortran)
