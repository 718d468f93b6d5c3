#include "daemon/target/target_log.h"

#include <stdio.h>

#include "store/base/memory.h"
#include "store/base/os/files.h"
#include "store/base/text.h"

enum {
    FILE_BYTES = 4 << 20,      /* then it becomes PATH.1, in place of the one before */
    PENDING_BYTES = 256 << 10, /* of a flood, only the latest this much is written each time */
    WRITE_EVERY_MS = 250,
    TAIL_BYTES = 4096,
    TAIL_LINES = 20,
};

struct target_log {
    uv_timer_t timer;
    uv_work_t work;
    char *path;
    pl_buffer pending;
    size_t skipped;
    pl_buffer writing; /* the worker's, while it has any */
    bool closed;
};

/* Keeps at least the last `size` bytes, and moves them only now and then. Returns those dropped. */
static size_t keep_latest(pl_buffer *buffer, size_t size)
{
    size_t excess = buffer->size > 2 * size ? buffer->size - size : 0;
    pl_buffer_consume(buffer, excess);
    return excess;
}

/* A log that cannot be written is no reason to end a run, whose last output is kept anyway. */
static void write_to_file(uv_work_t *work)
{
    target_log *log = work->data;
    os_file_info info;
    PL_AUTO char *older = pl_format("%s.1", log->path), *folder = os_parent_folder(log->path);
    if (!os_describe(log->path, &info))
        os_make_folder(folder, OS_PRIVATE);
    else if (info.size + log->writing.size > FILE_BYTES)
        os_replace(log->path, older);
    FILE *file = os_open_for_writing(log->path, OS_PRIVATE, true);
    if (file) {
        fwrite(log->writing.bytes, 1, log->writing.size, file);
        fclose(file);
    }
}

static void flush(target_log *log);

static void on_written(uv_work_t *work, int status)
{
    (void)status;
    target_log *log = work->data;
    pl_buffer_clear(&log->writing);
    if (log->closed)
        flush(log);
}

static void flush(target_log *log)
{
    if (log->writing.size)
        return;
    if (log->pending.size && log->path) {
        if (log->skipped)
            pl_buffer_printf(&log->writing, "\n[plateau skipped %zu bytes]\n", log->skipped);
        pl_buffer_add(&log->writing, log->pending.bytes, log->pending.size);
        pl_buffer_clear(&log->pending);
        log->skipped = 0;
        uv_queue_work(log->timer.loop, &log->work, write_to_file, on_written);
    } else if (log->closed) {
        pl_buffer_clear(&log->pending);
        free(log->path);
        free(log);
    }
}

static void on_timer(uv_timer_t *timer)
{
    target_log *log = timer->data;
    if (!log->pending.size)
        uv_timer_stop(timer);
    flush(log);
}

target_log *target_log_open(uv_loop_t *loop)
{
    target_log *log = PL_NEW(target_log);
    uv_timer_init(loop, &log->timer);
    log->timer.data = log->work.data = log;
    return log;
}

void target_log_set_path(target_log *log, const char *path)
{
    log->path = pl_strdup(path);
}

void target_log_add(target_log *log, const char *bytes, size_t size)
{
    pl_buffer_add(&log->pending, bytes, size);
    log->skipped += keep_latest(&log->pending, PENDING_BYTES);
    if (!uv_is_active((uv_handle_t *)&log->timer))
        uv_timer_start(&log->timer, on_timer, WRITE_EVERY_MS, WRITE_EVERY_MS);
}

void output_tail_add(pl_buffer *tail, const char *bytes, size_t size)
{
    pl_buffer_add(tail, bytes, size);
    keep_latest(tail, TAIL_BYTES);
}

char *output_tail_text(const pl_buffer *tail)
{
    if (!tail->size)
        return NULL;
    const char *end = tail->bytes + tail->size, *start = end - 1;
    for (int lines = 0; start > tail->bytes && end - start < TAIL_BYTES; start--)
        if (start[-1] == '\n' && ++lines == TAIL_LINES)
            break;
    return pl_text_block(start, end - start);
}

static void on_closed(uv_handle_t *timer)
{
    target_log *log = timer->data;
    log->closed = true;
    flush(log);
}

void target_log_close(target_log *log)
{
    uv_close((uv_handle_t *)&log->timer, on_closed);
}
