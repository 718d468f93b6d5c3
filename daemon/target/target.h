/* All the programs of a session, launched or watched, with their roles and their output's log. */
#pragma once

#include "config/settings.h"
#include "daemon/sampling/sampler.h"
#include "daemon/target/helper_watch.h"
#include "scenarios/engine/host.h"

typedef struct target target;

typedef struct {
    void *context;
    void (*output)(void *context, program *p, int stream, span bytes);
    /* As in child_options, and as in exits.h. One end may be reported by both. */
    void (*child_exited)(void *context, program *p, int pid, const process_exit *how,
                         bool others_remain);
    void (*member_exited)(void *context, role *r, int pid, const char *name,
                          const process_exit *how);
    void (*gone)(void *context, program *p); /* its tree has ended, and its output is drained */
    void (*called)(void *context);           /* as in heap_probe_options */
    helper_crash_callback *helper_crashed;
} target_listener;

/* Refuses a program that is missing, or a process that cannot be watched. */
bool target_check(const session_settings *settings, pl_error *err);
target *target_open(uv_loop_t *loop, const session_settings *settings, target_listener listener);
void target_close(target *t);

/* request is a HOST_LAUNCH or a HOST_LAUNCH_HELPER, and variables are added to its environment. */
program *target_launch(target *t, const scenario_message *request, const pl_strings *variables,
                       pl_error *err);
program *target_attach(target *t, const watched_process *process, pl_error *err);
void target_set_log(target *t, const char *path);
process_meter *target_open_meter(const target *t, const program *p, pl_error *err);

/* A program other than the first is forgotten when it has gone. These give NULL for none. */
program *target_program(const target *t, int32_t number);
program *target_program_with_pid(const target *t, int pid);
size_t target_role_count(const target *t);
role *target_role(const target *t, size_t number);
size_t target_running_in(const target *t, const role *r);
size_t target_staying_in(const target *t, const role *r); /* and not asked to end */
bool target_is_stopping(const target *t, int pid);        /* as in program_is_stopping */

void target_note_sample(target *t, const sample *taken);
void target_poll_exits(target *t);
bool target_is_busy(const target *t);
/* The measured program whose input has waited longest, as in program_input_wait_s; or NULL. */
program *target_slowest_reader(const target *t, double *wait_s);
const char *target_longest_suspended_helper(const target *t, double *suspended_s); /* or NULL */
/* Whether a shell or a utility is itself what the role is to measure. */
bool target_measures_wrapper(const target *t, const role *r);
/* Whether a shell of the role has lately said that it cannot start something. */
bool target_lacks_command(const target *t, const role *r);
void target_pause_output(target *t, bool paused);

bool target_is_running(const target *t); /* something was launched, and has not gone */
void target_stop(target *t, stop_manner manner);
/* The program that explains the run's end: the first, unless another is blamed. */
void target_blame(target *t, program *p);
program *target_blamed(const target *t);
