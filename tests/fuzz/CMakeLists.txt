# A project of its own, because libFuzzer needs clang. See run.sh.
cmake_minimum_required(VERSION 3.18)
project(plateau_fuzz VERSION 0 LANGUAGES C)

get_filename_component(root ../.. ABSOLUTE)
set(PLATEAU_SANITIZE ON)
include("${root}/config/dist/parts.cmake")
include_directories("${root}")
add_compile_options(-O1 -g -fsanitize=fuzzer-no-link)
add_subdirectory("${root}/store/base" base)
add_subdirectory("${root}/store/model" model)
add_subdirectory("${root}/probes/import" import)

function(fuzz_target name formats)
  add_executable(fuzz_${name} fuzz.c "${root}/tests/unit/import/any_input.c")
  target_compile_definitions(fuzz_${name} PRIVATE "FORMATS=${formats}")
  target_link_libraries(fuzz_${name} PRIVATE plateau_import -fsanitize=fuzzer)
endfunction()

fuzz_target(table [["table"]])
fuzz_target(logs [["pidstat","mprof"]])
fuzz_target(umdh [["umdh"]])
fuzz_target(dumps [["massif","heap"]])
fuzz_target(prometheus [["prometheus"]])
