install(FILES sqlite_heap.c lua_engine.c DESTINATION share/plateau/examples)

if(WIN32)
  add_executable(plateau-heap-check windows/heap_check.c)
  target_link_libraries(plateau-heap-check PRIVATE plateau::plateau)
  plateau_support(plateau-heap-check)
elseif(PLATEAU_TESTS)
  add_executable(sqlite_heap sqlite_heap.c)
  target_link_libraries(sqlite_heap PRIVATE plateau::plateau sqlite3)
  set_target_properties(sqlite_heap PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                        "${PROJECT_BINARY_DIR}/tests/bin")
endif()

if(PLATEAU_TESTS AND NOT WIN32)
  pkg_check_modules(static_lua REQUIRED lua5.4)
  add_executable(lua_engine lua_engine.c)
  target_include_directories(lua_engine PRIVATE ${static_lua_INCLUDE_DIRS})
  target_link_libraries(lua_engine PRIVATE plateau::plateau :liblua5.4.a m)
  set_target_properties(lua_engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                        "${PROJECT_BINARY_DIR}/tests/bin")
endif()
