/* Ways to start another process. Each child reports through a pipe, and stays until its parent
 * goes. */
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/targets/probe/stage.h"

#define SELF "/proc/self/exe"

static pid_t child;
static int report[2];

static void await_report(void)
{
    char byte;
    close(report[1]);
    CHECK(child > 0 && read(report[0], &byte, 1) == 1);
    close(report[0]);
}

ACT(linger)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    CHECK(write(number, "", 1) == 1);
    for (;;)
        pause();
}

static void fork_by(pid_t (*any_fork)(void), long size)
{
    void *inherited = stage_keep(malloc(777));
    CHECK(pipe(report) == 0);
    child = any_fork();
    free(inherited);
    if (!child) {
        stage_keep(malloc(size));
        act_linger(report[1]);
    }
    await_report();
}

ACT(fork)
{
    fork_by(fork, number);
}

ACT(fork_without_handlers)
{
    fork_by(_Fork, number);
}

static char **child_words(long size)
{
    static char leak[32], linger[32], *words[] = { "actor", leak, linger, NULL };
    CHECK(pipe(report) == 0);
    snprintf(leak, sizeof leak, "leak %ld", size);
    snprintf(linger, sizeof linger, "linger %d", report[1]);
    return words;
}

ACT(spawn)
{
    CHECK(posix_spawn(&child, SELF, NULL, NULL, child_words(number), environ) == 0);
    await_report();
}

// NOLINTBEGIN(clang-analyzer-unix.Vfork): shells allocate there, and so must this

ACT(vfork)
{
    char **words = child_words(number);
    if (!(child = vfork())) {
        free(stage_keep(malloc(100)));
        execv(SELF, words);
        _exit(1);
    }
    await_report();
}

/* The child of a vfork is the first to allocate in a forked process. */
ACT(vfork_in_fork)
{
    CHECK(pipe(report) == 0);
    if (!(child = fork())) {
        if (!vfork()) {
            free(stage_keep(malloc(100)));
            _exit(0);
        }
        wait(NULL);
        stage_keep(malloc(number));
        act_linger(report[1]);
    }
    await_report();
}

// NOLINTEND(clang-analyzer-unix.Vfork)

ACT(kill_child)
{
    CHECK(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
}

ACT(say_done)
{
    stage_say("done");
}

ACT(exec)
{
    char leak[32];
    snprintf(leak, sizeof leak, "leak %ld", number);
    CHECK(execl(SELF, "actor", leak, "say_done", NULL) == 0);
}

ACT(exec_without_environment)
{
    CHECK(execle(SELF, "actor", "say_done", NULL, (char *[]){ NULL }) == 0);
}

ACT(fail_to_exec)
{
    CHECK(execl("/nonexistent", "actor", NULL) != 0);
}

ACT(clear_environment)
{
    clearenv();
}
