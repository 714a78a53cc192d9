cmake_minimum_required(VERSION 3.22)
project(Headroom VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Regression tests for the memory, code and cycles of compiled models")

option(HEADROOM_BUILD_TESTS "Build Headroom's own tests" ${PROJECT_IS_TOP_LEVEL})
option(HEADROOM_INSTALL "Install and package Headroom" ${PROJECT_IS_TOP_LEVEL})
option(HEADROOM_WERROR "Treat compiler warnings as errors" OFF)
set(HEADROOM_UNITY_BATCH 56 CACHE STRING
    "Sources to compile together. Batches make a clean build much faster; 1 suits editing")
option(HEADROOM_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)
set(HEADROOM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(harness/cmake/CompilerCache.cmake)
include(harness/cmake/Dependencies.cmake)
include(harness/cmake/Embed.cmake)
include(harness/cmake/Targets.cmake)

add_subdirectory(recorder)
add_subdirectory(stand_in)
add_subdirectory(reports)
add_subdirectory(checks)
add_subdirectory(harness)
add_dependencies(headroom headroom_stand_in_nvml headroom_stand_in_smi headroom_torch)

include(harness/cmake/HeadroomAddTests.cmake)
if(HEADROOM_INSTALL)
  include(harness/cmake/Install.cmake)
endif()
if(HEADROOM_BUILD_TESTS AND (BUILD_TESTING OR NOT DEFINED BUILD_TESTING))
  enable_testing()
  add_subdirectory(tests)
endif()
