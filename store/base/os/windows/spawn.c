#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "store/base/loop.h"
#include "store/base/os/system.h"
#include "store/base/os/windows/launch.h"
#include "store/base/os/windows/tree_watch.h"
#include "store/base/units.h"

enum {
    MAX_UNSENT = 16 << 20,
    PIPE_BYTES = 64 << 10,
    LAST_READS_MS = 1000,
    LEFTOVER_GRACE_MS = 1000,
    TERMINATED = 1
};
enum { STREAM_IN, STREAM_OUT, STREAM_ERRORS, STREAMS };

static const uint64_t graces_ms[] = { 5000, 500, 0 }; /* by stop_manner */

struct child_process {
    child_options options; /* only its callbacks stay valid */
    bool is_command;
    HANDLE job;
    tree_watch *watch; /* NULL once the tree has ended */
    uv_async_t exits;
    uv_timer_t timer; /* the grace before the tree is terminated, then the wait for its output */
    uv_pipe_t streams[STREAMS];
    bool unread[STREAMS]; /* its end has yet to come */
    int open_handles;
    int pid, tree_id;
    process_exit first_exit;
    bool first_ended, stopping;
};

static void on_closed(uv_handle_t *handle)
{
    child_process *c = handle->data;
    if (--c->open_handles)
        return;
    win32_close(c->job);
    free(c);
}

static void close_handles(child_process *c)
{
    for (int stream = 0; stream < STREAMS; stream++)
        uv_close((uv_handle_t *)&c->streams[stream], on_closed);
    uv_close((uv_handle_t *)&c->timer, on_closed);
    uv_close((uv_handle_t *)&c->exits, on_closed);
}

/* Another process may have been handed the far end of a pipe, so this also comes by the timer. */
static void on_drained(uv_timer_t *timer)
{
    child_process *c = timer->data;
    close_handles(c);
    c->options.gone(c->options.context, c->first_exit.status);
}

static void await_output(child_process *c)
{
    uv_timer_start(&c->timer, on_drained,
                   c->unread[STREAM_OUT] || c->unread[STREAM_ERRORS] ? LAST_READS_MS : 0, 0);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    child_process *c = stream->data;
    int number = (int)((uv_pipe_t *)stream - c->streams);
    if (size > 0) {
        c->options.output(c->options.context, number, buffer->base, size);
    } else if (size < 0) {
        uv_read_stop(stream);
        c->unread[number] = false;
        if (!c->watch)
            await_output(c);
    }
}

void child_pause_output(child_process *c, bool paused)
{
    for (int number = STREAM_OUT; number <= STREAM_ERRORS; number++) {
        uv_stream_t *stream = (uv_stream_t *)&c->streams[number];
        if (c->unread[number] && paused && c->watch)
            uv_read_stop(stream);
        else if (c->unread[number])
            uv_read_start(stream, loop_read_buffer, on_read);
    }
}

static void on_leftovers(uv_timer_t *timer)
{
    child_process *c = timer->data;
    if (c->options.exited)
        c->options.exited(c->options.context, c->pid, &c->first_exit, true);
    child_stop(c, STOP_QUICKLY);
}

static void on_exits(uv_async_t *exits)
{
    child_process *c = exits->data;
    for (tree_exit ended; c->watch && tree_watch_next(c->watch, &ended);) {
        if (!c->first_ended && ended.pid == c->pid) {
            c->first_ended = true;
            c->first_exit = ended.how;
            if (!c->is_command && !c->stopping)
                uv_timer_start(&c->timer, on_leftovers, LEFTOVER_GRACE_MS, 0);
        }
        if (!ended.others_remain) {
            tree_watch_finish(c->watch);
            c->watch = NULL;
            TerminateJobObject(c->job, TERMINATED); /* the system's helpers */
            child_pause_output(c, false);
            await_output(c);
        }
        if (c->is_command && c->options.exited)
            c->options.exited(c->options.context, ended.pid, &ended.how, ended.others_remain);
    }
}

static HANDLE inheritable(HANDLE handle)
{
    HANDLE copy = NULL, self = GetCurrentProcess();
    DuplicateHandle(self, handle, self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
    return copy;
}

/* Returns the far end, or NULL. Windows cannot tell a writer how much of a pipe has been read. So
 * the pipe for input has no buffer, and a write is complete once the program has taken it. */
static HANDLE open_pipe(child_process *c, int stream)
{
    char name[64];
    snprintf(name, sizeof name, "\\\\.\\pipe\\plateau-%016" PRIx64, os_random());
    bool is_input = stream == STREAM_IN;
    HANDLE ours = CreateNamedPipeA(
        name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
        PIPE_REJECT_REMOTE_CLIENTS, 1, 0, is_input ? 0 : PIPE_BYTES, 0, win32_private());
    HANDLE theirs = CreateFileA(
        name,
        is_input ? GENERIC_READ | FILE_WRITE_ATTRIBUTES : GENERIC_WRITE | FILE_READ_ATTRIBUTES, 0,
        &(SECURITY_ATTRIBUTES){ sizeof(SECURITY_ATTRIBUTES), NULL, TRUE }, OPEN_EXISTING, 0, NULL);
    if (ours == INVALID_HANDLE_VALUE || theirs == INVALID_HANDLE_VALUE ||
        uv_pipe_open(&c->streams[stream], uv_open_osfhandle(ours)) != 0) {
        win32_close(ours);
        win32_close(theirs);
        return NULL;
    }
    c->unread[stream] = !is_input;
    return theirs;
}

static HANDLE open_output(child_process *c, int stream)
{
    return c->options.output ? open_pipe(c, stream) : inheritable(GetStdHandle(STD_ERROR_HANDLE));
}

static bool open_streams(child_process *c, HANDLE *theirs)
{
    const char *input = c->options.input ? c->options.input : "";
    theirs[STREAM_IN] =
        c->is_command ? open_pipe(c, STREAM_IN) : win32_temporary_file(input, strlen(input));
    return theirs[STREAM_IN] && (theirs[STREAM_OUT] = open_output(c, STREAM_OUT)) &&
           (theirs[STREAM_ERRORS] = open_output(c, STREAM_ERRORS));
}

static HANDLE launch(child_process *c, const pl_strings *command, pl_error *err)
{
    launch_options how = { command, c->options.environment, c->options.directory,
                           .job = c->job = job_create(&c->tree_id) };
    bool ready = (c->job && open_streams(c, how.streams)) ||
                 win32_fail(err, "connect to %s", command->items[0]);
    HANDLE process = ready ? launch_process(&how, err) : NULL;
    for (int stream = 0; stream < STREAMS; stream++)
        win32_close(how.streams[stream]);
    return process;
}

child_process *child_start(const child_options *options, pl_error *err)
{
    if (options->pty) {
        pl_fail(err, "--pty does not work on Windows; have the target flush its output instead");
        return NULL;
    }
    child_process *c = PL_NEW(child_process);
    *c = (child_process){ .options = *options,
                          .is_command = options->command,
                          .exits.data = c,
                          .timer.data = c,
                          .open_handles = STREAMS + 2 };
    uv_async_init(options->loop, &c->exits, on_exits);
    uv_timer_init(options->loop, &c->timer);
    for (int stream = 0; stream < STREAMS; stream++) {
        uv_pipe_init(options->loop, &c->streams[stream], 0);
        c->streams[stream].data = c;
    }
    pl_strings shell = { 0 };
    if (!c->is_command) {
        child_add_shell_words(&shell);
        pl_strings_add(&shell, options->shell_line);
    }
    HANDLE process = launch(c, c->is_command ? options->command : &shell, err);
    pl_strings_clear(&shell);
    if (process) {
        c->pid = (int)GetProcessId(process);
        if ((c->watch = tree_watch_start(c->job, process, &c->exits))) {
            child_pause_output(c, false);
            return c;
        }
        pl_fail(err, "cannot start a thread to follow process %d", c->pid);
    }
    close_handles(c);
    return NULL;
}

int child_pid(const child_process *c)
{
    return c->pid;
}

int child_tree_id(const child_process *c)
{
    return c->tree_id;
}

size_t child_unread(const child_process *c)
{
    return uv_stream_get_write_queue_size((const uv_stream_t *)&c->streams[STREAM_IN]);
}

size_t child_unsent(const child_process *c)
{
    return PL_MAX(child_unread(c), PIPE_BYTES) - PIPE_BYTES;
}

/* A later failure is ignored: a program that stops reading is noticed when it fails to answer. */
bool child_send(child_process *c, const char *bytes, size_t size, pl_error *err)
{
    if (child_unsent(c) > MAX_UNSENT)
        return pl_fail(err, "the target has not read the last %s of its input",
                       pl_bytes(MAX_UNSENT).text);
    int failure = loop_write((uv_stream_t *)&c->streams[STREAM_IN], bytes, size, NULL);
    return !failure || failure == UV_EOF || failure == UV_EPIPE ||
           pl_fail(err, "cannot write to the target: %s", uv_strerror(failure));
}

static void on_grace_over(uv_timer_t *timer)
{
    TerminateJobObject(((child_process *)timer->data)->job, TERMINATED);
}

/* Windows has no SIGTERM. A window is asked to close, and a program on our console gets a
 * Ctrl-Break. A tree that neither reaches gets no grace. */
static bool ask_to_end(const child_process *c)
{
    return job_close_windows(c->job) || (!c->first_ended && GetConsoleCP() &&
                                         GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, c->pid));
}

void child_stop(child_process *c, stop_manner manner)
{
    if (!c->watch)
        return;
    uint64_t grace_ms = graces_ms[manner];
    if (c->stopping)
        grace_ms = PL_MIN(grace_ms, uv_timer_get_due_in(&c->timer));
    else if (grace_ms && !ask_to_end(c))
        grace_ms = 0;
    c->stopping = true;
    uv_timer_start(&c->timer, on_grace_over, grace_ms, 0);
}

int os_signal_named(const char *name)
{
    name += strncasecmp(name, "SIG", 3) ? 0 : 3;
    return !strcasecmp(name, "KILL") || !strcmp(name, "9") ? SIGKILL : 0;
}
