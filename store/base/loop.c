#include "store/base/loop.h"

#include <math.h>
#include <string.h>

#include "store/base/memory.h"

void loop_free_owner(uv_handle_t *handle)
{
    free(handle->data);
}

void loop_read_buffer(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer)
{
    (void)handle, (void)wanted;
    static char bytes[64 << 10];
    *buffer = uv_buf_init(bytes, sizeof bytes);
}

typedef struct {
    uv_write_t request;
    loop_write_callback *written;
    char bytes[];
} pending_write;

static void on_written(uv_write_t *request, int status)
{
    PL_AUTO pending_write *pending = (pending_write *)request;
    if (pending->written)
        pending->written(request->data, status);
}

int loop_write(uv_stream_t *stream, const char *bytes, size_t size, loop_write_callback *written)
{
    pending_write *pending = pl_alloc(1, sizeof *pending + size);
    pending->request.data = stream->data;
    pending->written = written;
    uv_buf_t copy = uv_buf_init(memcpy(pending->bytes, bytes, size), size);
    int failure = uv_write(&pending->request, stream, &copy, 1, on_written);
    if (failure)
        on_written(&pending->request, failure);
    return failure;
}

void loop_start_timer(uv_timer_t *timer, uv_timer_cb callback, double after_s)
{
    uv_update_time(timer->loop);
    uv_timer_start(timer, callback, (uint64_t)ceil(1000 * fmax(after_s, 0)), 0);
}

void loop_finish(uv_loop_t *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
}
