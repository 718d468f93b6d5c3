# A program of its own, since a display can block or end its clients, and plateau needs none.
file(GLOB sources CONFIGURE_DEPENDS ${PLATEAU_SYSTEM}/*.c)
if(sources)
  add_executable(plateau-window main.c png.c ${sources})
  set(linux_packages xcb xcb-xtest xcb-res xkbcommon)
  pkg_check_modules(window REQUIRED IMPORTED_TARGET zlib ${${PLATEAU_SYSTEM}_packages})
  target_link_libraries(plateau-window PRIVATE plateau_base PkgConfig::window
                        $<$<BOOL:${WIN32}>:plateau_process>)
  plateau_support(plateau-window)
endif()
