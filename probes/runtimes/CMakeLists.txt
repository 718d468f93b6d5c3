plateau_part(runtimes USES plateau_heap)
if(NOT WIN32)
  add_subdirectory(agent)
  add_dependencies(plateau_runtimes plateau-agent)
  target_compile_definitions(plateau_runtimes PRIVATE
                             PLATEAU_AGENT_LIBRARY="$<TARGET_FILE_NAME:plateau-agent>")
endif()
