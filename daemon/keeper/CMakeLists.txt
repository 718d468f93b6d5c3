add_executable(keeper keeper.c)
plateau_support(keeper)
