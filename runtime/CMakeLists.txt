find_package(nlohmann_json 3.11 REQUIRED)

# Launch plans are written by the translator and read by the runtime.
file(GLOB plan_sources CONFIGURE_DEPENDS plan/*.cpp)
add_library(loft_plan STATIC ${plan_sources})
target_include_directories(loft_plan PUBLIC .)
target_link_libraries(loft_plan PRIVATE nlohmann_json::nlohmann_json)

find_package(Threads REQUIRED)

# libloft's code, as an archive in which unit tests reach the hidden symbols too.
file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS src/*.cpp)
add_library(loft_runtime STATIC ${runtime_sources})
target_include_directories(loft_runtime PUBLIC include src)
target_compile_definitions(loft_runtime PUBLIC LOFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(loft_runtime PUBLIC loft_plan nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})

add_library(loft SHARED version.cpp)
add_library(Loft::loft ALIAS loft)
target_compile_definitions(loft PRIVATE LOFT_VERSION="${PROJECT_VERSION}")
target_include_directories(loft PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(loft PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,loft_runtime>)
# Threads and exit handlers outlive a dlclose.
target_link_options(loft PRIVATE LINKER:-z,nodelete)
