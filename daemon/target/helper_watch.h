/* Learns of crashes and stops in the trees of a session's helpers, which no reading covers. */
#pragma once

#include "daemon/target/program.h"

typedef struct helper_watch helper_watch;

/* name may be NULL. One crash may be reported twice. */
typedef void helper_crash_callback(void *context, int pid, const char *name, const char *cause);

/* Only the probe tells of a process that is too brief to be found. */
helper_watch *helper_watch_open(uv_loop_t *loop, bool with_probe, helper_crash_callback *crashed,
                                void *context, pl_error *err);
void helper_watch_close(helper_watch *watch); /* accepts NULL */
void helper_watch_prepare_environment(const helper_watch *watch, pl_strings *environment);
void helper_watch_find_members(helper_watch *watch, program *helper, double time_s);
/* The name of the one that has been stopped for longest, or NULL. Accepts NULL. */
const char *helper_watch_longest_suspended(const helper_watch *watch, double *suspended_s);
void helper_watch_poll(helper_watch *watch); /* as exit_watch_poll */
