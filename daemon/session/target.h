/* The program under test, launched or watched, with its output's log and the probe inside it. */
#pragma once

#include "config/settings.h"
#include "daemon/sampling/sampler.h"
#include "scenarios/engine/host.h"
#include "store/base/os/spawn.h"

typedef struct target target;

typedef struct {
    void *context;
    void (*output)(void *context, int stream, const char *bytes, size_t size);
    void (*exited)(void *context, int pid, const process_exit *how, bool others_remain);
    void (*gone)(void *context);   /* the launched tree has ended, and its output is drained */
    void (*called)(void *context); /* as in heap_probe_options */
} target_listener;

/* Refuses a program that is missing, or a process that cannot be watched. */
bool target_check(const session_settings *settings, pl_error *err);
target *target_open(uv_loop_t *loop, const session_settings *settings, target_listener listener);
void target_close(target *t);

/* Launches or attaches. Returns the program's name, which the caller frees, or NULL. */
char *target_start(target *t, const scenario_launch *launch, pl_error *err);
void target_open_log(target *t, const char *path); /* path may be NULL */
process_meter *target_open_meter(const target *t, pl_error *err);
heap_probe *target_probe(const target *t); /* or NULL */

int target_pid(const target *t); /* 0 once it has exited, until a successor is found */
bool target_send(target *t, const char *bytes, size_t size, pl_error *err);
size_t target_unsent(const target *t);
bool target_signal(target *t, int number, pl_error *err);

void target_note_sample(target *t, const sample *taken);
/* For a process that has exited: whether others carry on in its place. */
bool target_hands_over(target *t, int pid, const process_exit *how, bool starting);
void target_note_exit(target *t);

bool target_is_running(const target *t); /* it was launched, and has not gone */
void target_stop(target *t, stop_manner manner);
char *target_last_output(const target *t); /* or NULL; the caller frees it */
