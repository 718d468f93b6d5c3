add_executable(puppet puppet.c)
target_link_libraries(puppet PRIVATE Threads::Threads)
add_library(clock_step SHARED clock_step.c)
add_library(old_kernel SHARED old_kernel.c)
