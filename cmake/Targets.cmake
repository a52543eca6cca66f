# The core, the plugin and the command. The last two find each other and the headers by their own
# place, so the build folder holds all three side by side.
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
  # The other project's flags are meant for its own code, and it builds these only if it uses them.
  # NDEBUG changes some of Clang's classes, and must be as in Clang's own release build.
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "" COMPILE_DEFINITIONS NDEBUG)
  add_compile_options($<IF:$<COMPILE_LANGUAGE:C>,-O3,-O1> -g0)
  if(NOT SMEM_INSTALL)
    set(SMEM_ON_DEMAND EXCLUDE_FROM_ALL)
  endif()
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_FLAGS_RELEASE "-O3 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
add_compile_options(-Wall -Wextra $<$<BOOL:${SMEM_WERROR}>:-Werror>)

if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
endif()

# Users link only the part of the core behind the C API. The rest has names without a prefix.
set(api_sources base/arena.c layout/failure.c layout/layout.c layout/limits.c layout/map.c
  layout/map_parse.c layout/scanner.c layout/types.c)
list(TRANSFORM api_sources PREPEND ${PROJECT_SOURCE_DIR}/core/)
add_library(smem_api STATIC ${SMEM_ON_DEMAND} ${api_sources})
add_library(smem::core ALIAS smem_api)
set_target_properties(smem_api PROPERTIES OUTPUT_NAME smem_core)
target_link_libraries(smem_api PUBLIC m)
target_include_directories(smem_api PRIVATE core
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

file(GLOB_RECURSE SMEM_CORE_SOURCES CONFIGURE_DEPENDS core/*.c)
set(internal_sources ${SMEM_CORE_SOURCES})
list(REMOVE_ITEM internal_sources ${api_sources})
add_library(smem_core STATIC ${SMEM_ON_DEMAND} ${internal_sources})
set_target_properties(smem_core PROPERTIES OUTPUT_NAME smem_internal)
target_include_directories(smem_core PUBLIC core include)
target_include_directories(smem_core SYSTEM PUBLIC ${SMEM_Z3_INCLUDE} ${SMEM_JANSSON_INCLUDE})
target_link_libraries(smem_core PUBLIC smem_api ${SMEM_Z3} ${SMEM_JANSSON} m)

file(GLOB_RECURSE SMEM_PLUGIN_SOURCES CONFIGURE_DEPENDS plugin/*.cpp)
add_library(smem_plugin MODULE ${SMEM_ON_DEMAND} ${SMEM_PLUGIN_SOURCES})
add_library(smem::plugin ALIAS smem_plugin)
set_target_properties(smem_plugin PROPERTIES
  OUTPUT_NAME smem
  LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>
  SMEM_CLANG_VERSION ${SMEM_CLANG_VERSION}
  EXPORT_PROPERTIES SMEM_CLANG_VERSION)
target_include_directories(smem_plugin PRIVATE plugin)
target_include_directories(smem_plugin SYSTEM PRIVATE ${SMEM_LLVM_INCLUDE})
target_compile_options(smem_plugin PRIVATE -fno-exceptions -fvisibility-inlines-hidden
  $<$<NOT:$<BOOL:${SMEM_LLVM_HAS_RTTI}>>:-fno-rtti>)
# GCC sees a null source on a path that Clang's lazy pointers never take.
target_compile_options(smem_plugin PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-nonnull>)
# Lazy binding lets the wrong Clang load it far enough to be told so.
target_link_options(smem_plugin PRIVATE LINKER:-z,lazy)
# The plugin registers itself as it is loaded, so it has no name of its own to add to the compiler's.
target_link_options(smem_plugin PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/plugin/exports.map)
target_link_libraries(smem_plugin PRIVATE smem_core)

# Most of a file's time goes to Clang's and LLVM's headers. Files are joined by the namespace that
# they use, since those two have names in common.
if(SMEM_UNITY)
  set_target_properties(smem_plugin PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes the joined files for headers, where an unnamed namespace would be a mistake.
  target_compile_options(smem_plugin PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  foreach(source IN LISTS SMEM_PLUGIN_SOURCES)
    file(STRINGS ${source} directives REGEX "^using namespace (clang|llvm);")
    if(directives MATCHES "^using namespace ([a-z]+)[\\;]*$")
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${CMAKE_MATCH_1})
    endif()
  endforeach()
endif()

add_subdirectory(tools)
