/* Starts a program or a shell command as a process tree that cannot outlive plateau, and that
 * Ctrl-C does not reach. */
#pragma once

#include <uv.h>

#include "store/base/buffer.h"
#include "store/base/memory.h"

typedef struct child_process child_process;

typedef struct {
    enum {
        EXIT_UNKNOWN, /* as for a process that is not our child_process */
        EXIT_NORMAL,
        EXIT_CRASH,
        EXIT_KILLED, /* in the way that the system ends a process for lack of memory */
    } kind;
    int status;     /* 0 is success */
    char cause[48]; /* of a crash or a kill: "SIGSEGV" */
    bool fault;     /* the crash was its own doing: not sent to it, nor passed on from a child */
} process_exit;

/* Give a command or a shell line. */
typedef struct {
    uv_loop_t *loop;
    const pl_strings *command;     /* what it leaves running goes on, until child_stop */
    const char *shell_line;        /* what it leaves running is stopped */
    const pl_strings *environment; /* the whole of it */
    const char *directory;         /* or NULL */
    bool pty;                      /* for a command: a terminal instead of pipes */
    const char *input;             /* for a shell line: all that it can read, or NULL */

    void *context;
    /* stream is 1 or 2. Without this, output goes to our standard error. */
    void (*output)(void *context, int stream, const char *bytes, size_t size);
    /* For a command: its process has ended, or another of the tree whose end we learn of. For a
     * shell line: only when it has left processes that had to be stopped. */
    void (*exited)(void *context, int pid, const process_exit *how, bool others_remain);
    /* The tree has ended and its output is drained; status is the first process's, as a shell gives
     * it. The child frees itself after this. */
    void (*gone)(void *context, int status);
} child_options;

/* Whether child_start would find the program. */
bool child_check_program(const char *program, const char *directory, const pl_strings *environment,
                         pl_error *err);
void child_add_shell_words(pl_strings *command); /* those that a shell line follows */
void child_quote_shell_word(pl_buffer *line, const char *word); /* appends it, as one word */

child_process *child_start(const child_options *options, pl_error *err);
int child_pid(const child_process *c);     /* of a command */
int child_tree_id(const child_process *c); /* by which the process meter finds the tree */
bool child_send(child_process *c, const char *bytes, size_t size, pl_error *err);
size_t child_unsent(const child_process *c); /* what the system has not taken yet */
size_t child_unread(const child_process *c); /* what the program has not, the unsent included */
void child_pause_output(child_process *c, bool paused); /* meanwhile its writes may block */

typedef enum { STOP_GRACEFULLY, STOP_QUICKLY, STOP_BY_FORCE } stop_manner;
void child_stop(child_process *c, stop_manner manner);

int os_signal_named(const char *name); /* for uv_kill, from "SIGHUP", "hup" or "1"; else 0 */
