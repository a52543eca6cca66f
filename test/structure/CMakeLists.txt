set(unittest ${Python3_EXECUTABLE} -B -m unittest)
add_test(NAME structure-sources COMMAND ${unittest} sources_test
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME structure-names COMMAND ${unittest} names_test
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set(environment SMEM_TEST_NM=${CMAKE_NM} SMEM_TEST_PLUGIN=$<TARGET_FILE:smem_plugin>
  SMEM_TEST_API=$<TARGET_FILE:smem::core>)
set_tests_properties(structure-names PROPERTIES ENVIRONMENT "${environment}")
