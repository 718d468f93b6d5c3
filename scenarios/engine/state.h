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

typedef struct {
    int32_t program;
    inbox *lines;
    bool gone;
} program_output;

typedef struct scenario {
    uv_loop_t *loop;
    scenario_host host;
    interpreter *lua;
    PL_LIST(program_output) outputs; /* the target's first */
    char *fail_pattern;              /* for each measured program, or NULL */
    pl_strings variables;            /* for shell commands */
    pattern_cache patterns;
    char *directory; /* the private one, once it is asked for */

    scenario_stage stage;
    int32_t cycle;
    bool has_cycles;
    bool listening;         /* the script waits for an event, not just for time to pass */
    bool missed_event;      /* one came while it was not listening, perhaps just after it looked */
    bool snapshot_open;     /* the host has yet to take it */
    size_t window_requests; /* that the host has yet to answer */
    char *window_outcome, *window_cause; /* of the latest */
    pl_end raised_end;                   /* what an error that contains this message stands for: */
    char *raised_message;

    uv_idle_t resume;
    uv_idle_cb on_resume;
    uv_timer_t alarm, tick;
    int open_handles;
} scenario;

void scenario_notify(const scenario *s, const scenario_message *message); /* the host */
/* Fails for a bad fail pattern. */
bool scenario_add_output(scenario *s, int32_t program, bool measured, pl_error *err);
program_output *scenario_output(const scenario *s, int32_t program); /* NULL if it is long gone */

/* The script only ever runs from on_resume, so never inside a call from the host or a channel. */
void scenario_resume_soon(scenario *s);
/* Something happened that the script may be waiting for. */
void scenario_wake(scenario *s);
/* Resumes the script after this long or, if listening, at the next event. */
void scenario_set_alarm(scenario *s, double seconds, bool listening);
