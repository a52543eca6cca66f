# Four tests for each self-checking program; run.py says what they do. The `gpu-programs` target
# fills build/gpu-programs with programs that can be carried to a machine with a GPU.
set(SMEM_GPU_ARCHITECTURE sm_75 CACHE STRING "The oldest GPU that the test programs run on")

set(driver ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py --clang=${SMEM_CLANG}
  --cuda=${SMEM_CUDA_PATH} --plugin=$<TARGET_FILE:smem_plugin>)
set(for_cpu --folder=${CMAKE_CURRENT_BINARY_DIR}/programs)
set(for_gpu --folder=${PROJECT_BINARY_DIR}/gpu-programs --architecture=${SMEM_GPU_ARCHITECTURE})

if(SMEM_CUDA_PATH)
  add_library(smem_cpu_runtime SHARED cpu/numbers.c cpu/runtime.c cpu/scheduler.c)
  target_include_directories(smem_cpu_runtime SYSTEM PRIVATE ${SMEM_CUDA_PATH}/include)
  target_link_libraries(smem_cpu_runtime PRIVATE ${CMAKE_DL_LIBS} m)
  list(APPEND for_cpu --runtime=$<TARGET_FILE:smem_cpu_runtime>)
endif()

file(GLOB programs CONFIGURE_DEPENDS *.cu ${PROJECT_SOURCE_DIR}/examples/*.cu
  ${PROJECT_SOURCE_DIR}/bench/*.cu)
set(builds "")
set(for_hopper "")
if(SMEM_CLANG_VERSION GREATER_EQUAL 22)
  file(GLOB for_hopper CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/hopper/*.cu)
endif()
foreach(source IN LISTS programs for_hopper)
  cmake_path(GET source STEM name)
  set(target ${for_gpu})
  if(source IN_LIST for_hopper) # the CPU's runtime has no TMA and no wgmma
    list(APPEND target --architecture=sm_90a)
  else()
    add_test(NAME gpu-${name}-plugin COMMAND ${driver} ${for_cpu} plugin ${source})
    add_test(NAME gpu-${name}-plain COMMAND ${driver} ${for_cpu} plain ${source})
    set_tests_properties(gpu-${name}-plugin gpu-${name}-plain
      PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
  endif()
  add_test(NAME gpu-${name}-build COMMAND ${driver} ${target} build ${source})
  add_test(NAME gpu-${name}-device COMMAND ${driver} ${target} device ${source})
  set_tests_properties(gpu-${name}-build gpu-${name}-device
    PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
  set_tests_properties(gpu-${name}-build PROPERTIES FIXTURES_SETUP gpu-${name})
  set_tests_properties(gpu-${name}-device PROPERTIES FIXTURES_REQUIRED gpu-${name})
  list(APPEND builds COMMAND ${driver} ${target} build ${source})
endforeach()
add_custom_target(gpu-programs ${builds} DEPENDS smem_plugin VERBATIM)
