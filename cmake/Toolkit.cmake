# Sets SMEM_CUDA_PATH to the CUDA toolkit for tests and examples. It is empty if there is none
# whose headers this Clang can read.
find_program(SMEM_NVCC nvcc
  HINTS $ENV{CUDA_PATH}/bin $ENV{CUDA_HOME}/bin
  PATHS /usr/local/cuda/bin ${PROJECT_BINARY_DIR}/cuda/bin)

set(SMEM_CUDA_PATH "")
if(SMEM_NVCC)
  file(REAL_PATH ${SMEM_NVCC} nvcc)
  cmake_path(GET nvcc PARENT_PATH programs)
  cmake_path(GET programs PARENT_PATH toolkit)
  if(EXISTS ${toolkit}/include/cuda.h)
    file(STRINGS ${toolkit}/include/cuda.h define REGEX "^#define CUDA_VERSION ")
    string(REGEX MATCH "[0-9]+" version "${define}")
    if(SMEM_CLANG_VERSION GREATER 19 OR version LESS 13000)
      set(SMEM_CUDA_PATH ${toolkit})
    endif()
  endif()
endif()
if(SMEM_CUDA_PATH)
  message(STATUS "smem: testing Clang ${SMEM_CLANG_VERSION} with CUDA in ${SMEM_CUDA_PATH}")
else()
  message(STATUS "smem: no CUDA toolkit suits Clang ${SMEM_CLANG_VERSION}; some tests will skip")
endif()
