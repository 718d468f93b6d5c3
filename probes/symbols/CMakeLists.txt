plateau_part(symbols USES plateau_model)

# Debug information can take hundreds of MiB to read, and a damaged file can crash its reader, so
# that is a program of its own.
if(WIN32)
  pkg_check_modules(readers REQUIRED IMPORTED_TARGET libdwarf)
else()
  pkg_check_modules(readers REQUIRED IMPORTED_TARGET libdw libelf zlib)
endif()
file(GLOB sources CONFIGURE_DEPENDS reader/*.c ${PLATEAU_SYSTEM}/reader/*.c)
add_executable(plateau-symbols ${sources})
target_link_libraries(plateau-symbols PRIVATE plateau_model PkgConfig::readers stdc++
                      $<$<BOOL:${WIN32}>:dbghelp>)
plateau_support(plateau-symbols)
add_dependencies(plateau_symbols plateau-symbols)
