add_executable(verdict_look look.c)
target_link_libraries(verdict_look PRIVATE plateau_report)

add_executable(verdict_churn programs/churn.c)
target_link_libraries(verdict_churn PRIVATE Threads::Threads)

add_executable(verdict_habits programs/habits.c)
target_link_libraries(verdict_habits PRIVATE Threads::Threads m)
