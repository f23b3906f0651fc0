# The stages that know nothing of Clang.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS ir/*.cpp analysis/*.cpp schedule/*.cpp emit/*.cpp)
add_library(loft_core STATIC ${core_sources})
target_include_directories(loft_core PUBLIC .)
target_link_libraries(loft_core PUBLIC loft_plan)

find_package(LLVM 22.1 CONFIG REQUIRED HINTS /usr/lib/llvm-22)
# Clang's own CMake package insists that all of its tools are installed.
find_library(LOFT_CLANG_LIBRARY clang-cpp PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_path(LOFT_CLANG_HEADERS clang/AST/AST.h PATHS ${LLVM_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)

set(LOFT_CLANG ${LLVM_TOOLS_BINARY_DIR}/clang++ CACHE INTERNAL "The Clang that Loft is built for")
set(LOFT_CLANG_MAJOR ${LLVM_VERSION_MAJOR} CACHE INTERNAL "")

add_library(loft_libclang INTERFACE)
target_include_directories(loft_libclang SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(loft_libclang INTERFACE ${LOFT_CLANG_LIBRARY} LLVM)

# The stages that read Clang's AST, and the pipeline.
file(GLOB_RECURSE clang_sources CONFIGURE_DEPENDS frontend/*.cpp glue/*.cpp residency/*.cpp)
file(GLOB driver_sources CONFIGURE_DEPENDS *.cpp)
add_library(loft_clang STATIC ${clang_sources} ${driver_sources})
target_link_libraries(loft_clang PUBLIC loft_core loft_runtime loft_libclang)
target_precompile_headers(loft_clang PRIVATE
  <algorithm> <functional> <map> <memory> <optional> <set> <span> <string> <unordered_map> <variant> <vector>
  <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/DeclCXX.h> <clang/AST/DeclTemplate.h>
  <clang/AST/DynamicRecursiveASTVisitor.h> <clang/AST/ExprCXX.h> <clang/AST/RecordLayout.h> <clang/AST/StmtCXX.h>
  <clang/Basic/Builtins.h> <clang/Basic/SourceManager.h> <clang/Lex/Lexer.h> <clang/Lex/Preprocessor.h>)
# Without it ccache never reuses what was compiled with a precompiled header.
target_compile_options(loft_clang PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

add_library(loft_plugin MODULE entry/plugin.cpp entry/version_check.cpp)
target_link_libraries(loft_plugin PRIVATE loft_clang)
target_link_options(loft_plugin PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(loft_plugin PROPERTIES OUTPUT_NAME loft-plugin EXPORT_NAME plugin INSTALL_RPATH_USE_LINK_PATH ON)
add_library(Loft::plugin ALIAS loft_plugin)
