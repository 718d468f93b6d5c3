/* The inside of a scenario. For files in scenarios/ only. */
#pragma once

#include <uv.h>

#include "scenarios/engine/host.h"
#include "scenarios/engine/inbox.h"
#include "scenarios/engine/interpreter.h"

typedef enum {
    STAGE_WAITING, /* for the host's next call */
    STAGE_SETUP,
    STAGE_CYCLE,
    STAGE_TEARDOWN,
    STAGE_FINISHING, /* only host.finished is left to call */
    STAGE_OVER,
} scenario_stage;

typedef struct scenario {
    uv_loop_t *loop;
    scenario_host host;
    interpreter *lua;
    inbox *output;
    pattern_cache patterns;
    char *directory; /* the private one, once it is asked for */

    scenario_stage stage;
    int32_t cycle;
    bool has_cycles, matched_fail_pattern;
    bool listening;     /* the script waits for an event, not just for time to pass */
    bool missed_event;  /* one came while it was not listening, perhaps just after it looked */
    bool snapshot_open; /* the host has yet to take it */
    pl_end raised_end;  /* what an error that contains this message stands for: */
    char *raised_message;

    uv_idle_t resume;
    uv_idle_cb on_resume;
    uv_timer_t alarm, tick;
    int open_handles;
} scenario;

/* The script only ever runs from on_resume, so never inside a call from the host or a channel. */
void scenario_resume_soon(scenario *s);
/* Something happened that the script may be waiting for. */
void scenario_wake(scenario *s);
/* Resumes the script after this long or, if listening, at the next event. */
void scenario_set_alarm(scenario *s, double seconds, bool listening);
