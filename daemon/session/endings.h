/* What it means for a run when a process exits, memory runs out or time is up. Pure decisions. */
#pragma once

#include "probes/process/meter.h"
#include "store/base/os/spawn.h"
#include "store/model/run.h"

typedef struct {
    pl_end end; /* PL_END_RUNNING for none */
    bool target_failed;
    bool by_fail_pattern; /* the target's own word that the test is broken */
    char detail[1024];
} ending;

ending ending_of(pl_end end, const char *format, ...) PL_PRINTF(2);

void ending_add(ending *e, const char *format, ...) PL_PRINTF(2); /* to its detail */
bool ending_is_death(const ending *e);
bool ending_is_orderly(const ending *e); /* the programs are in a state to be torn down */

/* after_oom_kill: the system has just killed something for memory. early: the planned time or
 * cycles, or the setup, are not done. */
ending ending_of_exit(const char *subject, const process_exit *how, bool after_oom_kill,
                      bool early);
/* Whether the target must be ended before it takes the machine down. guard_bytes is as in
 * session_settings. */
ending ending_by_guard(double guard_bytes, double held_bytes, const machine_memory *machine);
/* What the target would have to hold for that; INFINITY while there is no danger. */
double guard_limit_bytes(double guard_bytes, const machine_memory *machine);

typedef struct {
    bool ready, has_cycles;
    int64_t cycles;
    double step_s; /* how long the setup or the cycle under way has taken so far */
    double longest_cycle_s, hold_s;
} progress_facts;

/* A target that has stopped answering has flat memory, and must not pass because the run ended
 * before --timeout did. Returns `asked` if nothing is wrong. */
ending ending_when_asked(pl_end asked, const progress_facts *facts);
/* A target that takes no input, or has been stopped, has flat memory too. */
double ending_input_limit_s(double timeout_s);
ending ending_by_unread_input(const char *subject, double waited_s);
ending ending_by_suspension(const char *subject, double suspended_s, double duration_s);
ending ending_by_suspended_helper(const char *name, double suspended_s, double duration_s);
/* So has a wrapper without its program. alone_at_end_s is the last stretch of alone_s. */
ending ending_by_lone_wrapper(const char *subject, bool meant_a_program, double alone_s,
                              double alone_at_end_s, double duration_s);
/* How much longer to wait for the cycle under way, whose end is the best last reading. */
double ending_grace_s(pl_end asked, const progress_facts *facts);
