cmake_minimum_required(VERSION 3.18)
project(plateau VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Soak-test harness and leak-trend daemon")

# plateau.h is all that a target needs. A project that includes ours gets that and nothing else.
add_library(plateau_header INTERFACE)
add_library(plateau::plateau ALIAS plateau_header)
target_include_directories(plateau_header INTERFACE
                           "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/probes/include>")
if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  return()
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
option(PLATEAU_TESTS "Build the tests and benchmarks" OFF)
option(PLATEAU_SANITIZE "Build plateau itself with ASan and UBSan" OFF)
option(PLATEAU_WERROR "Treat compiler warnings as errors" OFF)

include(config/dist/parts.cmake)

add_subdirectory(store)
add_subdirectory(config)
add_subdirectory(probes)
add_subdirectory(scenarios)
add_subdirectory(report)
add_subdirectory(daemon)
if(WIN32)
  add_subdirectory(config/dist/windows)
else()
  add_subdirectory(config/dist)
endif()

if(PLATEAU_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
