# The CUDA examples are built and run by test/gpu/.
add_executable(generate_layout generate_layout.c)
target_link_libraries(generate_layout PRIVATE smem::core)
add_test(NAME unit-example-layout COMMAND generate_layout)
set_tests_properties(unit-example-layout PROPERTIES PASS_REGULAR_EXPRESSION
  "__shared__ float tile\\[8\\]\\[16\\].*tile\\[threadIdx.y\\]\\[threadIdx.x\\]\n516 bytes")
