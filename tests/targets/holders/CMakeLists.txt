# Programs in which it is known what holds each block.
add_compile_options(-O2 -g -fno-optimize-sibling-calls)
add_executable(containers containers.cpp)
add_executable(keeper keeper.c)
target_link_libraries(keeper PRIVATE Threads::Threads)
