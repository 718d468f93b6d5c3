/* What it means for a run when a process exits, or when time is up. Pure decisions. */
#pragma once

#include "store/model/run.h"

typedef struct {
    pl_end end; /* PL_END_RUNNING for none */
    bool target_failed;
    char detail[1024];
} ending;

ending ending_of(pl_end end, const char *format, ...) PL_PRINTF(2);

#define STATUS_UNKNOWN (-1) /* of a watched process */

typedef struct {
    int wait_status;
    bool after_oom_kill; /* the kernel has just killed something for memory */
    bool early;          /* the planned time or cycles, or the setup, are not done */
} exit_facts;

ending ending_of_exit(const exit_facts *facts);

typedef struct {
    bool ready, has_cycles;
    int64_t cycles;
    double step_s; /* how long the setup or the cycle under way has taken so far */
    double longest_cycle_s, hold_s;
} progress_facts;

/* A target that has stopped answering has flat memory, and must not pass because the run ended
 * before --timeout did. Returns `asked` if nothing is wrong. */
ending ending_when_asked(pl_end asked, const progress_facts *facts);
/* How much longer to wait for the cycle under way, whose end is the best last reading. */
double ending_grace_s(pl_end asked, const progress_facts *facts);
