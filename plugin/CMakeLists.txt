# The stages that know nothing of Clang.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS ir/*.cpp analysis/*.cpp schedule/*.cpp emit/*.cpp)
add_library(loft_core STATIC ${core_sources})
target_include_directories(loft_core PUBLIC .)
target_link_libraries(loft_core PUBLIC loft_plan)
