install(FILES sqlite_heap.c DESTINATION share/plateau/examples)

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
