cmake_minimum_required(VERSION 3.25)
project(Loft VERSION 0.1.0 DESCRIPTION "Runs annotated C++ loops on GPUs and CPU threads" LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

# The build tree has the layout of an installation.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/runtime/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

option(LOFT_TESTS "Define the tests' targets, if GoogleTest is installed" ${PROJECT_IS_TOP_LEVEL})

add_subdirectory(runtime)
add_subdirectory(plugin)
add_subdirectory(tool)
if(LOFT_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
