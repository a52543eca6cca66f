# For find_package(smem): the targets smem::headers, smem::core, smem::plugin and smem::command,
# of which an installation of the headers has only the first, and the function smem_enable.
include(${CMAKE_CURRENT_LIST_DIR}/smemTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/smemEnable.cmake)
