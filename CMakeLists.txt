cmake_minimum_required(VERSION 3.21)
project(smem VERSION 0.1.0 LANGUAGES NONE
  DESCRIPTION "A Clang plugin that proves CUDA shared memory free of races")

option(SMEM_HEADERS_ONLY "Only the headers and the CMake package: needs no Clang" OFF)
option(SMEM_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SMEM_INSTALL "Generate the installation rules" ${PROJECT_IS_TOP_LEVEL})
option(SMEM_UNITY "Compile the plugin in a few large pieces, which is faster from scratch" OFF)
option(SMEM_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

add_library(smem_headers INTERFACE)
add_library(smem::headers ALIAS smem_headers)
target_include_directories(smem_headers SYSTEM INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

include(cmake/smemEnable.cmake)

if(NOT SMEM_HEADERS_ONLY)
  enable_language(C CXX)
  include(cmake/Dependencies.cmake)
endif()
if(SMEM_BUILDS_PLUGIN)
  include(cmake/Targets.cmake)
endif()
if(SMEM_INSTALL)
  include(cmake/Install.cmake)
endif()

if(SMEM_TESTS AND SMEM_BUILDS_PLUGIN)
  enable_testing()
  find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
  include(cmake/Toolkit.cmake)
  file(GLOB SMEM_PARTS CONFIGURE_DEPENDS
    test/*/CMakeLists.txt examples/CMakeLists.tx[t] bench/CMakeLists.tx[t])
  foreach(part IN LISTS SMEM_PARTS)
    cmake_path(GET part PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endif()
