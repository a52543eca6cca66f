set(tools --clang ${SMEM_CLANG} --plugin $<TARGET_FILE:smem_plugin>)
set(python ${Python3_EXECUTABLE} -B)
set(here ${CMAKE_CURRENT_SOURCE_DIR})

add_test(NAME fuzz-watcher COMMAND ${python} ${here}/test_watcher.py ${SMEM_CLANG})
add_test(NAME fuzz-mistakes COMMAND ${python} ${here}/plant.py --dry-run)
add_test(NAME fuzz-launches COMMAND ${python} ${here}/fuzz_launches.py ${tools} --count 100)
add_test(NAME fuzz-kernels
  COMMAND ${python} ${here}/fuzz.py ${tools} --count 800 --proved 0.8 --named 0.9)
add_test(NAME fuzz-metamorphic COMMAND ${python} ${here}/metamorphic.py ${tools} --seed 2 --count 200)
add_test(NAME fuzz-emitted COMMAND ${python} ${here}/emitted.py ${tools} --seed 3 --count 300 --run 0.4)
if(SMEM_CLANG_VERSION GREATER_EQUAL 22) # Clang 19 drops __cluster_dims__
  add_test(NAME fuzz-pipelines
    COMMAND ${python} ${here}/fuzz_pipelines.py ${tools} --count 150 --self-check --settled 0.95)
endif()
