/* One launched process tree, or one watched process. */
#pragma once

#include "probes/heap/heap_probe.h"
#include "probes/process/exits.h"
#include "probes/runtimes/runtimes.h"
#include "store/base/buffer.h"

/* The process that held the most memory at a reading, and has not been outgrown since. */
typedef struct {
    int pid;
    double peak_bytes;
    bool has_helpers; /* it was not alone once start-up was over */
} main_process;

/* Input on its way to a reader. */
typedef struct {
    size_t unread_bytes;
    double read_at_s; /* when it last took some, or had none to take */
} input_queue;

/* The programs that are measured and judged together. */
typedef struct {
    struct target *owner;
    size_t number; /* from 0 */
    char *name;
    heap_probe *probe; /* or NULL */
    runtimes *runtimes;
    exit_watch *exits;
    main_process largest;
    main_process departed;  /* a reading can find it gone before its exit is reported */
    process_exit main_exit; /* of the latest process that was the largest when it ended */
    double main_exit_at_s;  /* by OS_CLOCK_AWAKE */
} role;

typedef struct {
    struct target *owner;
    int32_t number;
    char *name;           /* of its file */
    role *role;           /* NULL for a helper */
    child_process *child; /* NULL if it is watched, or has gone */
    int first_pid;
    int pid; /* 0 once that has exited, until a successor is found */
    bool watched, has_terminal;
    bool is_transient; /* it was started by a cycle, and so may finish */
    bool first_exited, exited, asked_to_stop;
    pid_list stopped_members; /* of its tree, from when it alone was asked to stop */
    int quit_signal;          /* the script's, which it may answer by exiting; or 0 */
    double quit_by_s;         /* by OS_CLOCK_AWAKE */

    char crash_cause[48]; /* as the probe told it, though a handler may exit; or empty */

    double members_due_s;     /* when to look for them again */
    double suspended_since_s; /* of a helper; NAN while it runs */

    pl_buffer tail;
    uint64_t printed_bytes, printed_before_send; /* on standard output */
    bool awaits_reader;                          /* some input may be unread */
    bool was_sent_input;
    bool answers;    /* a cycle has waited for its output since it was more than a wrapper */
    int relayed_pid; /* as in tree_state */
    input_queue input, relayed_input;
} program;

void role_note_largest(role *r, main_process largest, const pid_list *with_memory);
/* NULL unless that process is the largest, or was until it ended. */
const main_process *role_main_process(const role *r, int pid);

int program_tree(const program *p); /* as the meter and the desktop know it; 0 once it has gone */
bool program_send(program *p, const char *bytes, size_t size, pl_error *err);
/* For how long its input has waited without any being taken; or -1 if none waits. */
double program_input_wait_s(program *p);
/* Whether its silence could well be that of a buffer which is flushed only on a terminal. */
bool program_may_buffer(program *p);
bool program_signal(program *p, int number, double patience_s, pl_error *err);
/* Whether this end answers a signal to quit: in time, with no input since, and by no crash. */
bool program_quit_as_told(const program *p, const process_exit *how);
void program_stop(program *p, stop_manner manner);
void program_stop_alone(program *p); /* while the run goes on */
void program_note_stopped_members(program *p);
bool program_is_stopping(program *p, int pid); /* and pid is, or was, of its tree */
/* Finds its members anew, if that is due, and notes what they show. The caller frees them. */
pid_list program_survey(program *p, double time_s);
void program_note_wrappers(program *p, const tree_state *of_role, double time_s);
/* For one of its processes that has exited: whether others carry on in its place. */
bool program_hands_over(program *p, int pid, const process_exit *how, bool starting);
