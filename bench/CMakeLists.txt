# test/gpu/ also runs bench.cu, to check that both forms of each kernel give the same output.
set(SMEM_BENCH_ARCHITECTURE sm_90 CACHE STRING "The GPU that the benchmarks are built for")

set(compare ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/compare.py --clang=${SMEM_CLANG}
  --cuda=${SMEM_CUDA_PATH} --plugin=$<TARGET_FILE:smem_plugin> --folder=${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(bench COMMAND ${compare} --architecture=${SMEM_BENCH_ARCHITECTURE}
  DEPENDS smem_plugin USES_TERMINAL VERBATIM)
add_test(NAME gpu-machine-code COMMAND ${compare} --no-times)
set_tests_properties(gpu-machine-code PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
