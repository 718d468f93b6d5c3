/* A launched program and all that descends from it, under a keeper, with its input and output. */
#pragma once

#include <uv.h>

#include "store/base/memory.h"

typedef struct target target;

typedef struct {
    void *context;
    void (*output)(void *context, int stream, const char *bytes, size_t size);
    /* The launched process has ended, or, after that, one that it left behind. */
    void (*reaped)(void *context, pid_t pid, int wait_status, bool others_remain);
    /* The whole tree has ended, and its output is drained. The target frees itself after this. */
    void (*gone)(void *context);
} target_listener;

typedef struct {
    uv_loop_t *loop;
    const char *keeper;
    const pl_strings *command, *environment; /* the whole environment */
    const char *directory;                   /* or NULL */
    bool pty;
    target_listener listener;
} target_options;

/* Whether the command's program is there to be run. */
bool target_check_program(const char *program, const char *directory, const char *search_path,
                          pl_error *err);

target *target_launch(const target_options *options, pl_error *err);
pid_t target_pid(const target *t);
pid_t target_keeper_pid(const target *t);
bool target_send(target *t, const char *bytes, size_t size, pl_error *err);
size_t target_unsent(const target *t);
/* TERM to the whole tree, then KILL after a grace; or KILL at once. */
void target_stop(target *t, bool at_once);
