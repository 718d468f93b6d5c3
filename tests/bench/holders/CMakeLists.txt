add_executable(many_blocks many_blocks.cpp)
target_compile_options(many_blocks PRIVATE -O2 -g)
