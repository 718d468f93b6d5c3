/* Which processes are missing from a runtime's live heap, why, and what would show it. */
#pragma once

#include "probes/runtimes/hosts.h"

typedef enum {
    UNSEEN_NOT,
    UNSEEN_NO_READER, /* plateau has none for this runtime, or on this system */
    UNSEEN_TURNED_OFF,
    UNSEEN_WATCHED,
    UNSEEN_CLOSED,
    UNSEEN_UNKNOWN_VERSION,
    UNSEEN_NOT_REACHED,
    UNSEEN_SILENT,
    UNSEEN_PARTIAL,
    UNSEEN_CAUSES,
} unseen_cause;

unseen_cause unseen_cause_of(const runtime_host *host, pl_runtime runtime,
                             const runtimes_options *options);
char *unseen_describe(int pid, pl_runtime runtime, unseen_cause cause); /* the caller frees it */
