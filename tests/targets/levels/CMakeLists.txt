add_executable(level-tour tour.c)
target_include_directories(level-tour PRIVATE "${PROJECT_SOURCE_DIR}/probes/include")
target_compile_options(level-tour PRIVATE -O0 -g)
