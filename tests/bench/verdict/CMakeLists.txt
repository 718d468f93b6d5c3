add_executable(verdict_speed speed.c)
target_link_libraries(verdict_speed PRIVATE plateau_report)

add_executable(verdict_churn programs/churn.c)
target_link_libraries(verdict_churn PRIVATE Threads::Threads)
