add_executable(heap_dumper heap_dumper.c)
target_compile_options(heap_dumper PRIVATE -O0 -g)
target_link_libraries(heap_dumper PRIVATE ${CMAKE_DL_LIBS})
