/* Times a whole snapshot of a probed program: a reading, the stacks' counters and a census.
 *
 * Usage: snapshot_bench LIBRARY PROGRAM [ARGUMENT...]
 * The program prints a line once it holds its blocks. The result is: blocks, cohorts, seconds. */
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "probes/heap/heap_stacks.h"

enum { ROUNDS = 5, EPOCH_MS = 10 };

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static void take_reading(heap_probe *probe, pid_t pid)
{
    pl_measures measures = { 0 };
    heap_probe_read(probe, &(pid_list){ &pid, .count = 1 }, &measures, &(probe_overhead){ 0 });
    PL_CLEAR(measures);
}

/* Returns once the program holds its blocks, which are born in many epochs as a night's are. */
static pid_t start(heap_probe *probe, char **command)
{
    pl_strings environment = { 0 };
    heap_probe_prepare_environment(probe, &environment);
    PL_PUSH(environment, NULL);
    int output[2];
    pid_t pid;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (pipe(output) != 0 || posix_spawn_file_actions_adddup2(&actions, output[1], 1) != 0 ||
        posix_spawn(&pid, *command, &actions, NULL, command, environment.items) != 0)
        exit(1);
    close(output[1]);
    for (uint32_t epoch = 0; !poll(&(struct pollfd){ output[0], POLLIN, 0 }, 1, EPOCH_MS);) {
        take_reading(probe, pid);
        heap_probe_set_epoch(probe, ++epoch);
    }
    posix_spawn_file_actions_destroy(&actions);
    pl_strings_clear(&environment);
    return pid;
}

int main(int count, char **words)
{
    heap_probe_options options = { .library = words[1], .stacks = true, .loop = uv_default_loop() };
    heap_probe *probe = count > 2 ? heap_probe_open(&options, &(pl_error){ 0 }) : NULL;
    if (!probe)
        return 2;
    pid_t pid = start(probe, words + 2);
    heap_usages usages = { 0 };
    heap_cohorts cohorts = { 0 };
    double best_s = INFINITY, blocks = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double began_s = now_s();
        take_reading(probe, pid);
        heap_probe_usage(probe, &usages);
        heap_probe_census(probe, &cohorts);
        double took_s = now_s() - began_s;
        best_s = took_s < best_s ? took_s : best_s;
    }
    PL_EACH (cohort, cohorts)
        blocks += cohort->blocks;
    printf("%.0f %zu %f\n", blocks, cohorts.count, best_s);
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    PL_CLEAR(usages);
    PL_CLEAR(cohorts);
    heap_probe_close(probe);
    return 0;
}
