/* Starts a process within a job. */
#pragma once

#include "store/base/os/windows/win32.h"

typedef struct {
    const pl_strings *command, *environment;
    const char *directory; /* or NULL */
    HANDLE job;
    HANDLE streams[3];     /* inheritable, and all different */
    bool needs_no_console; /* nor does it start others that might */
} launch_options;

HANDLE launch_process(const launch_options *given, pl_error *err); /* or NULL */

/* Is shown each new process before its first instruction. This is how the probe gets in. */
typedef void launch_observer(HANDLE process, const pl_strings *environment);
void launch_observe(launch_observer *observer);
