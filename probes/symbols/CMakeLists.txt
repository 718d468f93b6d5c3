plateau_part(symbols USES plateau_model)

# Debug information can take hundreds of MiB to read, and a damaged file can crash its reader, so
# that is a program of its own.
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf zlib)
file(GLOB sources CONFIGURE_DEPENDS ${PLATEAU_SYSTEM}/reader/*.c)
add_executable(plateau-symbols ${sources})
target_link_libraries(plateau-symbols PRIVATE plateau_model PkgConfig::elfutils stdc++)
plateau_support(plateau-symbols)
add_dependencies(plateau_symbols plateau-symbols)
