if(NOT WIN32)
  add_executable(lua_host lua_host.c)
  target_link_libraries(lua_host PRIVATE PkgConfig::lua5.4)
endif()
