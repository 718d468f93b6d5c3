/* Plays a scenario against a host that only takes notes. */
#pragma once

#include "scenarios/scenario.h"
#include "store/base/buffer.h"

typedef struct {
    const char *source; /* NULL for the built-in script */
    pl_workload flags;
    const char *greeting; /* what the target prints at its start */
    const char *reply;    /* and after each write, with %s for what was written; or NULL */
    const char *parameter;
    int32_t cycles; /* 0 selects 1 */
    int64_t seed;
    double timeout_s; /* 0 selects a minute */
    bool without_command;
} play_setup;

typedef struct {
    pl_end end;
    char detail[1024];
    char notes[8192]; /* a line for each call to the host */
    char journal[8192];
    int loop_turns;
} play_result;

/* Also checks that the loop is empty afterwards. */
play_result play(play_setup setup);
/* Plays a script that checks itself with assert(). */
#define assert_plays(...) assert_string_equal(play((play_setup){ __VA_ARGS__ }).detail, "")
