configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

find_program(SMEM_LIT NAMES lit lit.py
  HINTS ${SMEM_LLVM_BINDIR} ${SMEM_LLVM_BINDIR}/../build/utils/lit REQUIRED)
set(run_lit ${SMEM_LIT} -sv --no-progress-bar ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME lit COMMAND ${run_lit})
add_custom_target(check-lit COMMAND ${run_lit} DEPENDS smem_plugin USES_TERMINAL)
