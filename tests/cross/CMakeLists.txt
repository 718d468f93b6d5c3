# The probe and the actor alone, for another processor. tests/e2e/test_probe_aarch64.py builds this.
cmake_minimum_required(VERSION 3.18)
project(plateau_cross VERSION 0 LANGUAGES C CXX)
get_filename_component(root ../.. ABSOLUTE)
include("${root}/config/dist/parts.cmake")
include_directories("${root}")

add_library(plateau_header INTERFACE)
add_library(plateau::plateau ALIAS plateau_header)
target_include_directories(plateau_header INTERFACE "${root}/probes/include")

add_subdirectory("${root}/probes/preload" preload)
add_subdirectory("${root}/tests/targets/probe" actors)
