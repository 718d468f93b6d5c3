add_executable(allocbench allocbench.c)
target_compile_options(allocbench PRIVATE -O2 -fomit-frame-pointer)
target_link_libraries(allocbench PRIVATE Threads::Threads)

add_executable(snapshot_bench snapshot_bench.c)
target_link_libraries(snapshot_bench PRIVATE plateau_heap)
