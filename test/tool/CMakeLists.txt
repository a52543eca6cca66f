file(GLOB suites CONFIGURE_DEPENDS *_test.py)
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM module)
  string(REPLACE _test "" name ${module})
  add_test(NAME tool-${name} COMMAND ${Python3_EXECUTABLE} -B -m unittest ${module}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment SMEM_TEST_BUILD=${PROJECT_BINARY_DIR} SMEM_TEST_CLANG=${SMEM_CLANG}
    SMEM_TEST_CUDA=${SMEM_CUDA_PATH})
  set_tests_properties(tool-${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
endforeach()
