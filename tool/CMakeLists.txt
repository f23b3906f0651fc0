add_executable(loft_tool main.cpp command.cpp compile.cpp translate_files.cpp)
target_link_libraries(loft_tool PRIVATE loft_clang)
target_compile_definitions(loft_tool PRIVATE LOFT_CLANG="${LOFT_CLANG}")
set_target_properties(loft_tool PROPERTIES OUTPUT_NAME loft EXPORT_NAME tool INSTALL_RPATH_USE_LINK_PATH ON)
add_executable(Loft::tool ALIAS loft_tool)

add_executable(loft_devices devices.cpp)
target_include_directories(loft_devices PRIVATE ../runtime ../runtime/src)
target_link_libraries(loft_devices PRIVATE loft)
set_target_properties(loft_devices PROPERTIES
  OUTPUT_NAME loft-devices RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec INSTALL_RPATH $ORIGIN/../lib)
add_dependencies(loft_tool loft_devices)

include(cmake/LoftOffload.cmake)
include(cmake/package.cmake)
