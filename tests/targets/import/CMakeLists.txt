add_executable(heap_dumper heap_dumper.c)
target_compile_options(heap_dumper PRIVATE -O0 -g)
target_link_libraries(heap_dumper PRIVATE ${CMAKE_DL_LIBS})

# Only compiled here, so that the compiler and the linter see it. tests/fuzz builds the real thing.
add_library(fuzz_check OBJECT ../../fuzz/fuzz.c)
target_compile_definitions(fuzz_check PRIVATE [[FORMATS="table"]])
