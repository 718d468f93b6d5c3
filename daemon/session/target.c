#include "daemon/session/target.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/descriptors.h"
#include "store/base/buffer.h"
#include "store/base/os/linux/supervisor/supervisor.h"
#include "store/base/units.h"

enum { MAX_UNSENT = 16 << 20, CHUNK_BYTES = 64 << 10, LAST_CHUNKS = 32 };
enum { INPUT, OUTPUT, ERRORS, KEEPER, CHANNELS }; /* the keeper's descriptors 0 to 3 */

struct target {
    uv_process_t keeper;
    uv_pipe_t channels[CHANNELS];
    int open_handles;
    pid_t pid;
    target_listener listener;
    pl_buffer message; /* what has come of the keeper's next one */
};

typedef struct {
    int ours[CHANNELS], theirs[CHANNELS];
} channel_ends;

static bool is_program(const char *directory, const char *folder, int length, const char *name)
{
    bool absolute = *(length ? folder : name) == '/';
    char *path = pl_format("%s/%.*s/%s", absolute ? "" : directory, length, folder, name);
    struct stat info;
    bool found = stat(path, &info) == 0 && access(path, X_OK) == 0;
    free(path);
    if (found && S_ISDIR(info.st_mode))
        errno = EISDIR;
    return found && !S_ISDIR(info.st_mode);
}

bool target_check_program(const char *program, const char *directory, const char *search_path,
                          pl_error *err)
{
    if (directory && access(directory, X_OK) != 0)
        return pl_fail_errno(err, errno, "enter %s", directory);
    directory = directory ? directory : ".";
    if (strchr(program, '/'))
        return is_program(directory, "", 0, program) ||
               pl_fail_errno(err, errno, "run %s", program);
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

/* Real pipes, not libuv's sockets, which a program cannot reopen as /dev/stdout. */
static bool open_pipes(channel_ends *ends)
{
    for (int channel = INPUT; channel <= ERRORS; channel++) {
        int fds[2];
        if (pipe2(fds, O_CLOEXEC) != 0)
            return false;
        ends->ours[channel] = fds[channel == INPUT];
        ends->theirs[channel] = fds[channel != INPUT];
    }
    return true;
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

static bool open_channels(channel_ends *ends, bool pty)
{
    memset(ends, -1, sizeof *ends);
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return false;
    ends->ours[KEEPER] = sockets[0];
    ends->theirs[KEEPER] = sockets[1];
    return pty ? open_terminal(ends) : open_pipes(ends);
}

static void close_ends(const int *fds)
{
    for (int channel = 0; channel < CHANNELS; channel++)
        if (fds[channel] >= 0)
            close(fds[channel]);
}

static void on_closed(uv_handle_t *handle)
{
    target *t = handle->data;
    if (--t->open_handles)
        return;
    pl_buffer_clear(&t->message);
    free(t);
}

static void take_messages(target *t, const char *bytes, size_t size)
{
    keeper_message message;
    pl_buffer_add(&t->message, bytes, size);
    while (t->message.size >= sizeof message) {
        memcpy(&message, t->message.bytes, sizeof message);
        pl_buffer_consume(&t->message, sizeof message);
        t->listener.reaped(t->listener.context, message.pid, message.value, message.others_remain);
    }
}

static void deliver(target *t, int channel, const char *bytes, size_t size)
{
    if (channel == KEEPER)
        take_messages(t, bytes, size);
    else
        t->listener.output(t->listener.context, channel, bytes, size);
}

/* Each chunk is used up before the next is read, so all targets share it. */
static char chunk[CHUNK_BYTES];

static void lend_chunk(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer)
{
    (void)handle, (void)wanted;
    *buffer = uv_buf_init(chunk, sizeof chunk);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    target *t = stream->data;
    if (size < 0)
        uv_read_stop(stream);
    else if (size > 0)
        deliver(t, (int)((uv_pipe_t *)stream - t->channels), buffer->base, size);
}

/* Not waiting for the end of the stream: a stranger may have been handed the other end. */
static void drain(target *t, int channel)
{
    int fd;
    ssize_t size;
    if (uv_fileno((uv_handle_t *)&t->channels[channel], &fd) == 0)
        for (int i = 0; i < LAST_CHUNKS && (size = read(fd, chunk, sizeof chunk)) > 0; i++)
            deliver(t, channel, chunk, size);
}

static void on_keeper_exit(uv_process_t *keeper, int64_t status, int signal_number)
{
    (void)status, (void)signal_number;
    target *t = keeper->data;
    if (t->pid) {
        for (int channel = OUTPUT; channel < CHANNELS; channel++)
            drain(t, channel);
        for (int channel = 0; channel < CHANNELS; channel++)
            uv_close((uv_handle_t *)&t->channels[channel], on_closed);
        t->listener.gone(t->listener.context);
    }
    uv_close((uv_handle_t *)keeper, on_closed);
}

static bool spawn_keeper(target *t, const target_options *options, const int *fds, pl_error *err)
{
    PL_LIST(const char *) arguments = { 0 };
    PL_PUSH(arguments, options->keeper);
    PL_PUSH(arguments, "--target");
    PL_EACH (word, *options->command)
        PL_PUSH(arguments, *word);
    PL_PUSH(arguments, NULL);
    uv_stdio_container_t streams[CHANNELS];
    for (int channel = 0; channel < CHANNELS; channel++)
        streams[channel] =
            (uv_stdio_container_t){ .flags = UV_INHERIT_FD, .data.fd = fds[channel] };
    int failure = uv_spawn(options->loop, &t->keeper,
                           &(uv_process_options_t){ .file = options->keeper,
                                                    .args = (char **)arguments.items,
                                                    .env = (char *[]){ NULL },
                                                    .cwd = options->directory,
                                                    .flags = UV_PROCESS_DETACHED,
                                                    .stdio_count = CHANNELS,
                                                    .stdio = streams,
                                                    .exit_cb = on_keeper_exit });
    free(arguments.items);
    t->keeper.data = t;
    t->open_handles = 1;
    if (!failure) {
        descriptors_restore_limit(t->keeper.pid); /* it starts nothing until we write to it */
        return true;
    }
    uv_close((uv_handle_t *)&t->keeper, on_closed);
    return pl_fail_errno(err, -failure, "start %s in %s", options->keeper,
                         options->directory ? options->directory : "this folder");
}

/* Waits for one exec, as uv_spawn itself does. */
static bool start_program(target *t, const target_options *options, int socket, pl_error *err)
{
    pl_buffer environment = { 0 };
    PL_EACH (entry, *options->environment)
        if (**entry)
            pl_buffer_add(&environment, *entry, strlen(*entry) + 1);
    pl_buffer_add(&environment, "", 1);
    keeper_message answer;
    bool answered = send(socket, environment.bytes, environment.size, MSG_NOSIGNAL) ==
                        (ssize_t)environment.size &&
                    recv(socket, &answer, sizeof answer, MSG_WAITALL) == sizeof answer;
    pl_buffer_clear(&environment);
    if (!answered)
        return pl_fail(err, "%s did not answer", options->keeper);
    if (answer.event != KEEPER_STARTED)
        return pl_fail_errno(err, answer.value, "run %s", options->command->items[0]);
    t->pid = answer.pid;
    return true;
}

static void adopt_channels(target *t, uv_loop_t *loop, const int *fds)
{
    for (int channel = 0; channel < CHANNELS; channel++) {
        uv_pipe_t *pipe = &t->channels[channel];
        uv_pipe_init(loop, pipe, 0);
        pipe->data = t;
        t->open_handles++;
        if (fds[channel] >= 0 && uv_pipe_open(pipe, fds[channel]) == 0 && channel != INPUT)
            uv_read_start((uv_stream_t *)pipe, lend_chunk, on_read);
    }
}

target *target_launch(const target_options *options, pl_error *err)
{
    channel_ends ends;
    target *t = NULL;
    bool ok = open_channels(&ends, options->pty) ||
              pl_fail_errno(err, errno, "connect to %s", options->command->items[0]);
    if (ok) {
        t = PL_NEW(target);
        t->listener = options->listener;
        ok = spawn_keeper(t, options, ends.theirs, err);
    }
    close_ends(ends.theirs);
    if (!ok || !start_program(t, options, ends.ours[KEEPER], err)) {
        close_ends(ends.ours); /* the keeper's handle frees t */
        return NULL;
    }
    adopt_channels(t, options->loop, ends.ours);
    return t;
}

pid_t target_pid(const target *t)
{
    return t->pid;
}

pid_t target_keeper_pid(const target *t)
{
    return t->keeper.pid;
}

size_t target_unsent(const target *t)
{
    return uv_stream_get_write_queue_size((const uv_stream_t *)&t->channels[INPUT]);
}

static void on_written(uv_write_t *request, int status)
{
    (void)status; /* a target that stops reading is found out by what it then fails to say */
    free(request->data);
    free(request);
}

static int write_to(target *t, int channel, const char *bytes, size_t size)
{
    uv_write_t *request = PL_NEW(uv_write_t);
    request->data = pl_copy(bytes, size);
    uv_buf_t buffer = uv_buf_init(request->data, size);
    int failure = uv_write(request, (uv_stream_t *)&t->channels[channel], &buffer, 1, on_written);
    if (failure)
        on_written(request, failure);
    return failure;
}

bool target_send(target *t, const char *bytes, size_t size, pl_error *err)
{
    if (target_unsent(t) > MAX_UNSENT)
        return pl_fail(err, "the target has not read the last %s of its input",
                       pl_bytes(MAX_UNSENT).text);
    int failure = write_to(t, INPUT, bytes, size);
    return !failure || pl_fail_errno(err, -failure, "write to the target");
}

void target_stop(target *t, bool at_once)
{
    write_to(t, KEEPER, &(char){ at_once ? KEEPER_ORDER_KILL : KEEPER_ORDER_STOP }, 1);
}
