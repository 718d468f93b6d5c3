cmake_minimum_required(VERSION 3.18)
project(plateau VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Soak-test harness and leak-trend daemon")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
option(PLATEAU_TESTS "Build the tests and benchmarks" OFF)
option(PLATEAU_SANITIZE "Build plateau itself with ASan and UBSan" OFF)
option(PLATEAU_WERROR "Treat compiler warnings as errors" OFF)

include(config/cmake/parts.cmake)

add_subdirectory(store)
add_subdirectory(config)
add_subdirectory(probes)
add_subdirectory(scenarios)
add_subdirectory(report)
add_subdirectory(daemon)

if(PLATEAU_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
