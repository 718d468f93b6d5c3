add_executable(puppet puppet.c)
target_link_libraries(puppet PRIVATE Threads::Threads)
add_library(clock_step SHARED clock_step.c)
add_library(old_kernel SHARED old_kernel.c)
add_executable(last_words last_words.c)
target_link_options(last_words PRIVATE LINKER:-z,now) # lazy binding needs a large stack
