file(GLOB sources CONFIGURE_DEPENDS *.c */*.c */linux/*.c)
list(FILTER sources EXCLUDE REGEX "/daemon/cli/main\\.c$")
add_library(plateau_daemon STATIC ${sources})
pkg_check_modules(loop REQUIRED IMPORTED_TARGET GLOBAL libuv libcurl libmicrohttpd)
target_link_libraries(plateau_daemon PUBLIC plateau_config plateau_store plateau_process plateau_heap
                      plateau_symbols plateau_import plateau_scenarios plateau_report PkgConfig::loop)
target_compile_definitions(plateau_daemon PRIVATE PLATEAU_SUPPORT_PATH="${PLATEAU_SUPPORT_PATH}")

add_executable(plateau cli/main.c)
target_link_libraries(plateau PRIVATE plateau_daemon)
set_target_properties(plateau PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
install(TARGETS plateau DESTINATION bin)
