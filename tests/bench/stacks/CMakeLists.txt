add_executable(stacks_bench stacks_bench.c
               "${PROJECT_SOURCE_DIR}/tests/unit/report/simulated_stacks.c"
               "${PROJECT_SOURCE_DIR}/daemon/snapshots/plan.c")
target_link_libraries(stacks_bench PRIVATE plateau_report)
