add_executable(verdict_look look.c)
target_link_libraries(verdict_look PRIVATE plateau_trend)

add_executable(verdict_churn programs/churn.c)
target_link_libraries(verdict_churn PRIVATE Threads::Threads)
