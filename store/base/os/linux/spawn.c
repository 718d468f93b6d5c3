#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/buffer.h"
#include "store/base/loop.h"
#include "store/base/os/files.h"
#include "store/base/os/linux/supervisor/supervisor.h"
#include "store/base/os/linux/wait_status.h"
#include "store/base/os/spawn.h"
#include "store/base/os/system.h"
#include "store/base/text.h"
#include "store/base/units.h"

enum { MAX_UNSENT = 16 << 20, LAST_READS = 32 };
enum { INPUT, OUTPUT, ERRORS, SUPERVISOR, CHANNELS }; /* the supervisor's descriptors 0 to 3 */

struct child_process {
    uv_process_t supervisor;
    uv_pipe_t channels[CHANNELS];
    int open_handles;
    bool started;
    pid_t pid, parent;
    child_options options; /* only its callbacks stay valid */
    pl_buffer message;     /* what has come of the supervisor's next one */
};

static struct rlimit original_file_limit;

typedef struct {
    int ours[CHANNELS], theirs[CHANNELS];
} channel_ends;

static bool is_program(const char *directory, const char *folder, int length, const char *name)
{
    bool absolute = *(length ? folder : name) == '/';
    PL_AUTO char *path = pl_format("%s/%.*s/%s", absolute ? "" : directory, length, folder, name);
    struct stat info;
    bool found = stat(path, &info) == 0 && access(path, X_OK) == 0;
    if (found && S_ISDIR(info.st_mode))
        errno = EISDIR;
    return found && !S_ISDIR(info.st_mode);
}

bool child_check_program(const char *program, const char *directory, const pl_strings *environment,
                         pl_error *err)
{
    if (directory && access(directory, X_OK) != 0)
        return pl_fail_errno(err, errno, "enter %s", directory);
    directory = directory ? directory : ".";
    if (strchr(program, '/'))
        return is_program(directory, "", 0, program) ||
               pl_fail_errno(err, errno, "run %s", program);
    const char *search_path = os_environment_get(environment, "PATH");
    for (const char *at = search_path ? search_path : "/bin:/usr/bin";; at++) {
        int length = (int)strcspn(at, ":");
        if (is_program(directory, at, length, program))
            return true;
        at += length;
        if (!*at)
            break;
    }
    if (is_program(directory, "", 0, program))
        return pl_fail(err, "cannot run %s: it is not on the PATH; did you mean ./%s?", program,
                       program);
    return pl_fail(err, "cannot run %s: there is no such program on the PATH", program);
}

void child_add_shell_words(pl_strings *command)
{
    pl_strings_add(command, "/bin/sh");
    pl_strings_add(command, "-c");
}

void child_quote_shell_word(pl_buffer *line, const char *word)
{
    pl_add_shell_word(line, word);
}

void os_raise_file_limit(void)
{
    struct rlimit *limit = &original_file_limit;
    if (getrlimit(RLIMIT_NOFILE, limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit->rlim_max, limit->rlim_max });
}

/* A real pipe, not libuv's socket, which a program cannot reopen as /dev/stdout. */
static bool open_pipe(channel_ends *ends, int channel)
{
    int fds[2] = { -1, -1 };
    bool opened = pipe2(fds, O_CLOEXEC) == 0;
    ends->ours[channel] = fds[channel == INPUT];
    ends->theirs[channel] = fds[channel != INPUT];
    return opened;
}

/* A file, so that the command may read as slowly or as little as it likes. */
static bool open_input(channel_ends *ends, const char *text)
{
    int fd = ends->theirs[INPUT] =
        text ? memfd_create("input", MFD_CLOEXEC) : open(os_null_device, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && (!text || pwrite(fd, text, strlen(text), 0) == (ssize_t)strlen(text));
}

static bool open_output(channel_ends *ends, int channel, bool captured)
{
    return captured ? open_pipe(ends, channel)
                    : (ends->theirs[channel] = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) >= 0;
}

static bool open_terminal(channel_ends *ends)
{
    int master = ends->ours[INPUT] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (master < 0 || unlockpt(master) != 0)
        return false;
    /* Wide, so that programs do not wrap the lines that patterns wait for. */
    ioctl(master, TIOCSWINSZ, &(struct winsize){ .ws_row = 50, .ws_col = 250 });
    for (int channel = INPUT; channel <= ERRORS; channel++) {
        ends->theirs[channel] = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
        if (ends->theirs[channel] < 0)
            return false;
    }
    ends->ours[OUTPUT] = fcntl(master, F_DUPFD_CLOEXEC, 0);
    return ends->ours[OUTPUT] >= 0;
}

static bool open_channels(channel_ends *ends, const child_options *options)
{
    memset(ends, -1, sizeof *ends);
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return false;
    ends->ours[SUPERVISOR] = sockets[0];
    ends->theirs[SUPERVISOR] = sockets[1];
    if (options->pty)
        return open_terminal(ends);
    return (options->command ? open_pipe(ends, INPUT) : open_input(ends, options->input)) &&
           open_output(ends, OUTPUT, options->output) && open_output(ends, ERRORS, options->output);
}

static void close_ends(const int *fds)
{
    for (int channel = 0; channel < CHANNELS; channel++)
        if (fds[channel] >= 0)
            close(fds[channel]);
}

static void on_closed(uv_handle_t *handle)
{
    child_process *c = handle->data;
    if (--c->open_handles)
        return;
    pl_buffer_clear(&c->message);
    free(c);
}

static void deliver(child_process *c, int channel, const char *bytes, size_t size)
{
    if (channel != SUPERVISOR) {
        c->options.output(c->options.context, channel, bytes, size);
    } else if (c->options.exited) {
        supervisor_message message;
        for (pl_buffer_add(&c->message, bytes, size); c->message.size >= sizeof message;) {
            memcpy(&message, c->message.bytes, sizeof message);
            pl_buffer_consume(&c->message, sizeof message);
            process_exit how = exit_of_wait_status(message.value);
            c->options.exited(c->options.context, message.pid, &how, message.others_remain);
        }
    }
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    child_process *c = stream->data;
    if (size < 0)
        uv_read_stop(stream);
    else if (size > 0)
        deliver(c, (int)((uv_pipe_t *)stream - c->channels), buffer->base, size);
}

/* It does not wait for the end of the stream: another process may have been handed the far end. */
static void drain(child_process *c, int channel)
{
    int fd;
    ssize_t size;
    uv_buf_t buffer;
    loop_read_buffer(NULL, 0, &buffer);
    if (uv_fileno((uv_handle_t *)&c->channels[channel], &fd) == 0)
        for (int i = 0; i < LAST_READS && (size = read(fd, buffer.base, buffer.len)) > 0; i++)
            deliver(c, channel, buffer.base, size);
}

static void on_supervisor_exit(uv_process_t *process, int64_t status, int signal_number)
{
    child_process *c = process->data;
    if (c->started) {
        for (int channel = OUTPUT; channel < CHANNELS; channel++)
            drain(c, channel);
        for (int channel = 0; channel < CHANNELS; channel++)
            uv_close((uv_handle_t *)&c->channels[channel], on_closed);
        c->options.gone(c->options.context,
                        signal_number ? SHELL_SIGNAL_BASE + signal_number : (int)status);
    }
    uv_close((uv_handle_t *)process, on_closed);
}

static bool spawn_supervisor(child_process *c, const child_options *options, const int *fds,
                             pl_error *err)
{
    PL_AUTO_OF(pl_strings) words = { 0 };
    PL_PUSH(words, os_install_path("plateau-supervisor"));
    pl_strings_add(&words, options->command ? "--tree" : "--process");
    if (options->command) {
        PL_EACH (word, *options->command)
            pl_strings_add(&words, *word);
    } else {
        child_add_shell_words(&words);
        pl_strings_add(&words, options->shell_line);
    }
    PL_PUSH(words, NULL);
    uv_stdio_container_t streams[CHANNELS];
    for (int channel = 0; channel < CHANNELS; channel++)
        streams[channel] =
            (uv_stdio_container_t){ .flags = UV_INHERIT_FD, .data.fd = fds[channel] };
    int failure = uv_spawn(options->loop, &c->supervisor,
                           &(uv_process_options_t){ .file = words.items[0],
                                                    .args = words.items,
                                                    .env = (char *[]){ NULL },
                                                    .cwd = options->directory,
                                                    .flags = UV_PROCESS_DETACHED,
                                                    .stdio_count = CHANNELS,
                                                    .stdio = streams,
                                                    .exit_cb = on_supervisor_exit });
    c->supervisor.data = c;
    c->open_handles = 1;
    if (failure) {
        uv_close((uv_handle_t *)&c->supervisor, on_closed);
        pl_fail_errno(err, -failure, "start %s in %s", words.items[0],
                      options->directory ? options->directory : "this folder");
    } else if (original_file_limit.rlim_max) { /* programs that use select rely on it */
        prlimit(c->supervisor.pid, RLIMIT_NOFILE, &original_file_limit, NULL);
    }
    return !failure;
}

/* The supervisor starts nothing until it has the environment. For a command this then waits for
 * one exec, as uv_spawn itself does; a shell that cannot start shows in its status. */
static bool start_program(child_process *c, const child_options *options, int socket, pl_error *err)
{
    PL_AUTO pl_buffer block = { 0 };
    PL_EACH (entry, *options->environment)
        pl_buffer_add(&block, *entry, strlen(*entry) + 1);
    supervisor_message answer = { .event = SUPERVISOR_STARTED };
    bool answered =
        send(socket, &block.size, sizeof block.size, MSG_NOSIGNAL) > 0 &&
        (!block.size ||
         send(socket, block.bytes, block.size, MSG_NOSIGNAL) == (ssize_t)block.size) &&
        (!options->command || recv(socket, &answer, sizeof answer, MSG_WAITALL) == sizeof answer);
    if (!answered)
        return pl_fail(err, "plateau-supervisor did not answer");
    c->pid = answer.pid;
    c->parent = answer.sender;
    c->started = answer.event == SUPERVISOR_STARTED;
    return c->started || pl_fail_errno(err, answer.value, "run %s", options->command->items[0]);
}

child_process *child_start(const child_options *options, pl_error *err)
{
    channel_ends ends;
    child_process *c = NULL;
    bool ok = open_channels(&ends, options) ||
              pl_fail_errno(err, errno, "connect to %s",
                            options->command ? options->command->items[0] : "a shell");
    if (ok) {
        c = PL_NEW(child_process);
        c->options = *options;
        ok = spawn_supervisor(c, options, ends.theirs, err);
    }
    close_ends(ends.theirs);
    if (!ok || !start_program(c, options, ends.ours[SUPERVISOR], err)) {
        close_ends(ends.ours); /* the supervisor's handle frees c */
        return NULL;
    }
    for (int channel = 0; channel < CHANNELS; channel++) {
        uv_pipe_t *pipe = &c->channels[channel];
        uv_pipe_init(options->loop, pipe, 0);
        pipe->data = c;
        c->open_handles++;
        int fd = ends.ours[channel];
        if (fd >= 0 && uv_pipe_open(pipe, fd) == 0 && channel != INPUT)
            uv_read_start((uv_stream_t *)pipe, loop_read_buffer, on_read);
    }
    return c;
}

int child_pid(const child_process *c)
{
    return c->pid;
}

int child_tree_id(const child_process *c)
{
    return c->parent;
}

size_t child_unsent(const child_process *c)
{
    return uv_stream_get_write_queue_size((const uv_stream_t *)&c->channels[INPUT]);
}

/* Either end of a pipe can be asked, but only the program's end of a terminal. */
size_t child_unread(const child_process *c)
{
    int fd = -1, waiting = 0;
    uv_fileno((const uv_handle_t *)&c->channels[INPUT], &fd);
    int peer = c->options.pty ? ioctl(fd, TIOCGPTPEER, O_RDONLY | O_NOCTTY | O_CLOEXEC) : -1;
    ioctl(c->options.pty ? peer : fd, FIONREAD, &waiting);
    if (peer >= 0)
        close(peer);
    return child_unsent(c) + waiting;
}

void child_pause_output(child_process *c, bool paused)
{
    for (int channel = OUTPUT; channel <= ERRORS; channel++) {
        uv_stream_t *stream = (uv_stream_t *)&c->channels[channel];
        if (paused)
            uv_read_stop(stream);
        else
            uv_read_start(stream, loop_read_buffer, on_read);
    }
}

/* A later failure is ignored: a program that stops reading is noticed when it fails to answer. */
bool child_send(child_process *c, const char *bytes, size_t size, pl_error *err)
{
    if (child_unsent(c) > MAX_UNSENT)
        return pl_fail(err, "the target has not read the last %s of its input",
                       pl_bytes(MAX_UNSENT).text);
    int failure = loop_write((uv_stream_t *)&c->channels[INPUT], bytes, size, NULL);
    return !failure || pl_fail_errno(err, -failure, "write to the target");
}

void child_stop(child_process *c, stop_manner manner)
{
    loop_write((uv_stream_t *)&c->channels[SUPERVISOR], &(char){ (char)manner }, 1, NULL);
}

int os_signal_named(const char *name)
{
    char *end;
    long given = strtol(name, &end, 10);
    name += strncasecmp(name, "SIG", 3) ? 0 : 3;
    for (int number = 1; number < NSIG; number++) {
        const char *known = sigabbrev_np(number);
        if ((!*end && given == number) || (known && !strcasecmp(known, name)))
            return number;
    }
    return 0;
}
