# The page's three files become strings in page.h.
set(page "")
foreach(kind html css js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.${kind})
  file(READ page/page.${kind} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(TOUPPER ${kind} name)
  string(APPEND page "static const char PAGE_${name}[] = \"${bytes}\";\n")
endforeach()
file(GENERATE OUTPUT page.h CONTENT "${page}")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(smem_command ${SMEM_ON_DEMAND} ${sources})
add_executable(smem::command ALIAS smem_command)
set_target_properties(smem_command PROPERTIES
  OUTPUT_NAME smem
  RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
target_compile_definitions(smem_command PRIVATE _GNU_SOURCE
  SMEM_VERSION="${PROJECT_VERSION}" SMEM_CLANG="${SMEM_CLANG}"
  SMEM_CLANG_VERSION=${SMEM_CLANG_VERSION})
target_include_directories(smem_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(smem_command PRIVATE smem_core)
target_link_options(smem_command PRIVATE LINKER:--as-needed)
