# smem_enable(TARGET [OPTIONS plugin-option...] [CHECK_OPTIONS argument...])
#
# Gives TARGET smem's headers and, under Clang, the plugin with its OPTIONS (audit, strict, ...).
# Under any compiler it adds the target smem_check_TARGET, which runs `smem check` with
# CHECK_OPTIONS on TARGET's CUDA files; the target smem_check runs all of those.
function(smem_enable target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OPTIONS;CHECK_OPTIONS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "smem_enable takes one target; unknown: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "smem_enable: there is no target '${target}'")
  endif()
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "INTERFACE_LIBRARY")
    message(FATAL_ERROR "smem_enable: '${target}' compiles nothing; link it to smem::headers")
  endif()

  target_include_directories(${target} SYSTEM PUBLIC
    "$<BUILD_INTERFACE:$<TARGET_PROPERTY:smem::headers,INTERFACE_INCLUDE_DIRECTORIES>>")
  if(CMAKE_CUDA_COMPILER_ID STREQUAL "Clang")
    _smem_add_plugin(${target} ${arg_OPTIONS})
  endif()
  foreach(option IN LISTS arg_OPTIONS)
    if(option MATCHES "^(strict|banks|checks=.*|allow=.*)$")
      list(PREPEND arg_CHECK_OPTIONS --${option}) # they may end in "--" and compiler flags
    endif()
  endforeach()
  _smem_add_check(${target} ${arg_CHECK_OPTIONS})
endfunction()

function(_smem_add_plugin target)
  if(NOT TARGET smem::plugin)
    message(WARNING "smem has only its headers here, so '${target}' is compiled unchecked.")
    return()
  endif()
  get_target_property(built_for smem::plugin SMEM_CLANG_VERSION)
  if(NOT CMAKE_CUDA_COMPILER_VERSION MATCHES "^${built_for}\\.")
    message(FATAL_ERROR "smem's plugin was built for Clang ${built_for}, but the CUDA compiler is "
      "Clang ${CMAKE_CUDA_COMPILER_VERSION}.")
  endif()
  set(flags ${ARGN})
  list(TRANSFORM flags PREPEND -fplugin-arg-smem-)
  foreach(flag "-fplugin=$<TARGET_FILE:smem::plugin>" ${flags})
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flag}>")
  endforeach()
  # Ninja starts compiling while a library that is depended on is still being built. It does wait
  # for a custom target.
  if(NOT TARGET smem_plugin_built)
    add_custom_target(smem_plugin_built)
    add_dependencies(smem_plugin_built smem::plugin)
  endif()
  add_dependencies(${target} smem_plugin_built)
endfunction()

function(_smem_add_check target)
  if(TARGET smem::command)
    set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS ON)
    add_custom_target(smem_check_${target}
      COMMAND $<TARGET_FILE:smem::command> check -p ${CMAKE_BINARY_DIR} --target ${target} ${ARGN}
      WORKING_DIRECTORY ${CMAKE_SOURCE_DIR} USES_TERMINAL VERBATIM)
    add_dependencies(smem_check_${target} smem::command smem::plugin)
  else()
    add_custom_target(smem_check_${target}
      COMMAND ${CMAKE_COMMAND} -E echo "smem has only its headers here, and can check nothing."
      COMMAND ${CMAKE_COMMAND} -E false VERBATIM)
  endif()
  if(NOT TARGET smem_check)
    add_custom_target(smem_check)
  endif()
  add_dependencies(smem_check smem_check_${target})
endfunction()
