pkg_check_modules(x11 REQUIRED IMPORTED_TARGET xcb xkbcommon)
add_executable(windowed windowed.c)
target_link_libraries(windowed PRIVATE PkgConfig::x11)
