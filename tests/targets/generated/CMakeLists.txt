add_executable(generated generated.c routes.c leaks.c habits.c hand_overs.c)
target_compile_options(generated PRIVATE -O1 -g -fno-builtin)
target_link_libraries(generated PRIVATE plateau_header Threads::Threads m ${CMAKE_DL_LIBS})
