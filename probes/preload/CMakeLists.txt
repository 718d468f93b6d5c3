if(WIN32)
  add_subdirectory(windows)
  return()
endif()

option(PLATEAU_PORTABLE_UNWINDER "Use the portable unwinder even on x86-64" OFF)

set_source_files_properties(hooks/dlsym.c PROPERTIES COMPILE_OPTIONS -foptimize-sibling-calls)

# add_probe(TARGET FAST): the library, which is never sanitized. optional_symbols.h says why it is
# not linked with libc.
function(add_probe target fast)
  file(GLOB sources CONFIGURE_DEPENDS *.c gl/*.c hooks/*.c redirect/*.c)
  add_library(${target} MODULE ${sources} unwind/gates.c)
  if(fast)
    target_sources(${target} PRIVATE unwind/x86_64.c unwind/eh_frame.c unwind/stack_bounds.c)
    target_compile_definitions(${target} PRIVATE PLATEAU_FAST_UNWINDER)
  else()
    target_sources(${target} PRIVATE unwind/portable.c)
  endif()
  # Exceptions pass through operator new; a hook's frame must outlive the calls that walk from it.
  target_compile_options(${target} PRIVATE -O2 -fvisibility=hidden -fexceptions
                         -fno-optimize-sibling-calls -fno-plt -fsemantic-interposition
                         -fno-builtin-malloc -fno-builtin-free -fno-builtin-realloc
                         -fno-stack-protector -U_FORTIFY_SOURCE -fno-tree-slp-vectorize
                         "SHELL:-include probes/preload/optional_symbols.h")
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/per_process.ld")
  target_link_options(${target} PRIVATE -nodefaultlibs "SHELL:-T \"${script}\""
                      LINKER:-z,now,-z,nodelete,--exclude-libs,ALL,--wrap=_dl_find_object)
  target_link_libraries(${target} PRIVATE gcc_eh gcc)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${script}")
endfunction()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT PLATEAU_PORTABLE_UNWINDER)
  add_probe(plateau-probe ON)
else()
  add_probe(plateau-probe OFF)
endif()
plateau_support(plateau-probe)

if(PLATEAU_TESTS)
  add_probe(plateau-probe-portable OFF)
  set_target_properties(plateau-probe-portable PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                        "${PROJECT_BINARY_DIR}/tests/bin")
endif()
