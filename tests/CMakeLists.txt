enable_language(CXX)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# unit/PART/test_*.c links plateau_PART. The other C files of the folder are its helpers. A
# test of what only one system has lies in that system's subfolder.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*/test_*.c unit/*/${PLATEAU_SYSTEM}/test_*.c)
if(WIN32)
  set(unit_folder "${PROJECT_BINARY_DIR}") # beside the DLLs
else()
  set(unit_folder unit)
endif()
foreach(source IN LISTS unit_tests)
  get_filename_component(folder "${source}" DIRECTORY)
  string(REGEX REPLACE "/${PLATEAU_SYSTEM}$" "" folder "${folder}")
  get_filename_component(part "${folder}" NAME)
  get_filename_component(name "${source}" NAME_WE)
  if(NOT TARGET ${part}_test_helpers)
    file(GLOB helpers CONFIGURE_DEPENDS "${folder}/*.c")
    list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
    add_library(${part}_test_helpers STATIC unit/unit.c ${helpers})
    target_link_libraries(${part}_test_helpers PUBLIC plateau_${part} PkgConfig::cmocka)
    target_compile_options(${part}_test_helpers PUBLIC -Wno-unused-parameter
                           $<$<BOOL:${WIN32}>:-includetests/unit/windows_libc.h>)
  endif()
  add_executable(${part}_${name} "${source}")
  target_link_libraries(${part}_${name} PRIVATE ${part}_test_helpers)
  set_target_properties(${part}_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${unit_folder}")
  add_test(NAME ${part}_${name} COMMAND ${part}_${name})
endforeach()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/bin")
if(WIN32)
  target_sources(heap_test_instructions PRIVATE ../probes/preload/windows/instructions.c)
  add_subdirectory(targets/windows)
  return()
endif()

# So that the unit tests find the supervisor and the symbols reader, as an installed plateau does.
file(CREATE_LINK ../lib "${CMAKE_CURRENT_BINARY_DIR}/lib" SYMBOLIC)

add_subdirectory(targets)
add_subdirectory(bench)
