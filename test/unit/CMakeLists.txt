# Each *_test.c is a program of its own, linked to a copy of the core built with ASan and UBSan.
# Other C files here are helpers for all of them. They are built by the `unit-build` test, so that
# the default build does not compile the core twice.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
file(GLOB tests CONFIGURE_DEPENDS *_test.c)
file(GLOB helpers CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM helpers ${tests})

add_library(smem_core_sanitized STATIC EXCLUDE_FROM_ALL ${SMEM_CORE_SOURCES} ${helpers})
target_include_directories(smem_core_sanitized PUBLIC
  $<TARGET_PROPERTY:smem_core,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(smem_core_sanitized PUBLIC ${sanitizers} -O1 -g -UNDEBUG)
target_link_options(smem_core_sanitized PUBLIC ${sanitizers})
target_link_libraries(smem_core_sanitized PUBLIC ${SMEM_Z3} ${SMEM_JANSSON} m)
# Or clang-tidy would check each file twice.
set_target_properties(smem_core_sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_custom_target(unit-tests)
add_test(NAME unit-build
  COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target unit-tests)
set_tests_properties(unit-build PROPERTIES FIXTURES_SETUP unit RUN_SERIAL ON)

foreach(source IN LISTS tests)
  cmake_path(GET source STEM program)
  string(REGEX REPLACE "_test$" "" name ${program})
  add_executable(${program} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${program} PRIVATE smem_core_sanitized)
  add_dependencies(unit-tests ${program})
  add_test(NAME unit-${name} COMMAND ${program})
  set_tests_properties(unit-${name} PROPERTIES FIXTURES_REQUIRED unit)
endforeach()
