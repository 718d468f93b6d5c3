/* What a script can ask of the session that runs it. */
#pragma once

#include "store/model/run.h"
#include "store/model/script.h"

typedef struct {
    const pl_strings *command;     /* empty: the one from the command line */
    const pl_strings *environment; /* NAME=VALUE, added to the target's */
    const char *directory;         /* or NULL */
    bool pty;
} scenario_launch;

/* No part of the script runs before one of these returns. */
typedef struct {
    void *context;
    /* Called once: by the script, or for it when it does not launch anything. Only action, failed
     * and finished can come earlier. */
    bool (*launch)(void *context, const scenario_launch *launch, pl_error *err);
    int (*pid)(void *context);
    bool (*send)(void *context, const char *bytes, size_t size, pl_error *err);
    size_t (*unsent)(void *context); /* bytes that wait for the target to read; may be NULL */
    bool (*signal)(void *context, int number, pl_error *err);
    void (*ready)(void *context); /* setup is over */
    void (*cycle_began)(void *context, int32_t number);
    /* The host takes its reading, then calls scenario_next_cycle or scenario_finish. */
    void (*cycle_ended)(void *context);
    void (*level)(void *context, const char *name);
    void (*phase)(void *context, const char *name);
    void (*gauge)(void *context, const char *name, double value, pl_unit unit, bool decides);
    void (*mark)(void *context, const char *label);
    /* The host takes it, then calls scenario_snapshot_taken; or it declines. */
    bool (*snapshot)(void *context, const char *label);
    void (*action)(void *context, const pl_action *action); /* for the journal and the transcript */
    /* The script has stopped for good: PL_END_ERROR, PL_END_HUNG, or PL_END_STOPPED by stop(). */
    void (*failed)(void *context, pl_end end, const char *detail);
    void (*finished)(void *context); /* the answer to scenario_finish */
} scenario_host;
