find_package(nlohmann_json 3.11 REQUIRED)

# Launch plans are written by the translator and read by the runtime.
file(GLOB plan_sources CONFIGURE_DEPENDS plan/*.cpp)
add_library(loft_plan STATIC ${plan_sources})
target_include_directories(loft_plan PUBLIC .)
target_link_libraries(loft_plan PRIVATE nlohmann_json::nlohmann_json)
