add_executable(keeper supervisor.c)
plateau_support(keeper)
