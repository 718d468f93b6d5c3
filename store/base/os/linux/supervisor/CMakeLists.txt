add_executable(plateau-supervisor supervisor.c)
plateau_support(plateau-supervisor)
