add_executable(sample-arena arena.c)
target_compile_options(sample-arena PRIVATE -g)
plateau_support(sample-arena)
