/* A named pipe. A ring counts once its caller has hung up, so that no reading counts its handle. */
#include "probes/heap/transport.h"
#include "probes/wire/windows/names.h"
#include "store/base/loop.h"
#include "store/base/os/windows/win32.h"

#define MAX_CALLERS 32

typedef struct {
    uv_pipe_t pipe;
    doorbell *bell;
    ULONG pid;
} caller;

struct doorbell {
    uv_pipe_t listener;
    PL_LIST(caller *) callers;
    doorbell_callback *rang;
    void *context;
};

static void drop(caller *c)
{
    PL_REMOVE(c->bell->callers, c);
    uv_close((uv_handle_t *)&c->pipe, loop_free_owner);
}

static void hang_up(caller *c)
{
    drop(c);
    c->bell->rang(c->bell->context, (int)c->pid);
}

static void on_read(uv_stream_t *pipe, ssize_t size, const uv_buf_t *buffer)
{
    (void)buffer;
    if (size)
        hang_up(pipe->data);
}

static void on_connection(uv_stream_t *listener, int status)
{
    doorbell *bell = listener->data;
    if (status < 0)
        return;
    caller *c = PL_NEW(caller);
    *c = (caller){ .pipe.data = c, .bell = bell };
    uv_pipe_init(listener->loop, &c->pipe, 0);
    PL_PUSH(bell->callers, c);
    HANDLE pipe;
    if (uv_accept(listener, (uv_stream_t *)&c->pipe) != 0 ||
        uv_fileno((uv_handle_t *)&c->pipe, &pipe) != 0 ||
        !GetNamedPipeClientProcessId(pipe, &c->pid) || bell->callers.count > MAX_CALLERS ||
        uv_read_start((uv_stream_t *)&c->pipe, loop_read_buffer, on_read) != 0)
        hang_up(c);
}

doorbell *doorbell_open(uv_loop_t *loop, uint64_t name, doorbell_callback *rang, void *context,
                        pl_error *err)
{
    doorbell *bell = PL_NEW(doorbell);
    *bell = (doorbell){ .listener.data = bell, .rang = rang, .context = context };
    uv_pipe_init(loop, &bell->listener, 0);
    uv_pipe_pending_instances(&bell->listener, MAX_CALLERS / 2);
    char *path = win32_text(wire_name_of(WIRE_DOORBELL_PREFIX, name).text);
    int failure = uv_pipe_bind(&bell->listener, path);
    free(path);
    if (!failure &&
        !(failure = uv_listen((uv_stream_t *)&bell->listener, MAX_CALLERS, on_connection)))
        return bell;
    pl_fail(err, "cannot open the probe's pipe: %s", uv_strerror(failure));
    doorbell_close(bell);
    return NULL;
}

void doorbell_close(doorbell *bell)
{
    if (!bell)
        return;
    while (bell->callers.count) {
        caller *last = PL_LAST(bell->callers);
        drop(last);
    }
    free(bell->callers.items);
    uv_close((uv_handle_t *)&bell->listener, loop_free_owner);
}

/* Pipes have one namespace. */
void doorbell_extend_to(doorbell *bell, int pid)
{
    (void)bell, (void)pid;
}

bool doorbell_is_alive(uint64_t name)
{
    return WaitNamedPipeW(wire_name_of(WIRE_DOORBELL_PREFIX, name).text, 1) ||
           GetLastError() != ERROR_FILE_NOT_FOUND;
}
