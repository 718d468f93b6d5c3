plateau_part(daemon FOLDERS git snapshots sampling target session alerts control web service schedule bisect
             USES plateau_config plateau_store plateau_runtimes plateau_holders plateau_symbols
                  plateau_scenarios plateau_report
             PACKAGES libmicrohttpd)
target_compile_definitions(plateau_daemon PRIVATE
                           PLATEAU_PROBE_LIBRARY="$<TARGET_FILE_NAME:plateau-probe>")

file(GLOB sources CONFIGURE_DEPENDS cli/*.c)
add_executable(plateau ${sources})
target_link_libraries(plateau PRIVATE plateau_daemon plateau_import)
target_compile_definitions(plateau PRIVATE
                           PLATEAU_HEAP_CHECK="$<TARGET_NAME_IF_EXISTS:plateau-heap-check>")
set_target_properties(plateau PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
install(TARGETS plateau DESTINATION "${PLATEAU_PROGRAM_PATH}")
