add_library(request_log MODULE request_log.c)
target_link_libraries(request_log PRIVATE ${CMAKE_DL_LIBS})
