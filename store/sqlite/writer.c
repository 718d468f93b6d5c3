#include "store/sqlite/writer.h"

#include <errno.h>
#include <uv.h>

#include "store/sqlite/connection.h"

enum {
    GATHER_MS = 400,        /* to collect jobs into one transaction */
    MAX_BACKLOG = 64 << 20, /* bytes that may wait for a locked file */
    FLUSH_ATTEMPTS = 6      /* busy timeouts before a flush gives up on a locked file */
};

typedef PL_LIST(store_job) job_list;

struct store_writer {
    store *store, *reader;
    uv_thread_t thread;
    uv_mutex_t lock;
    uv_cond_t wake, progressed;
    job_list waiting;
    size_t backlog;       /* the size of all jobs that are not yet committed or lost */
    uint64_t added, done; /* jobs, ever */
    uint64_t wanted;      /* a flush waits for this many */
    uint64_t urgent;      /* this many are to be committed at once */
    uint64_t losses;
    pl_error cause;
    bool closing;
};

static size_t weight(const store_job *job)
{
    return job->size + sizeof *job;
}

static bool write_jobs(store *s, void *context, pl_error *err)
{
    PL_EACH (job, *(job_list *)context)
        if (job->write && !job->write(s, job->payload, err))
            return false;
    return true;
}

/* The functions down to run_thread are called with the lock held. */

static bool is_waited_on(const store_writer *writer)
{
    return writer->closing || writer->wanted > writer->done;
}

/* False once GATHER_MS have passed since began_ns. */
static bool wait_for(store_writer *writer, uv_cond_t *condition, uint64_t began_ns)
{
    int64_t left_ns = GATHER_MS * INT64_C(1000000) - (int64_t)(uv_hrtime() - began_ns);
    return left_ns > 0 && uv_cond_timedwait(condition, &writer->lock, left_ns) == 0;
}

static void gather(store_writer *writer)
{
    uint64_t began_ns = uv_hrtime();
    while (!is_waited_on(writer) && writer->urgent <= writer->done &&
           wait_for(writer, &writer->wake, began_ns))
        continue;
}

static bool commit(store_writer *writer, job_list *batch, pl_error *err)
{
    for (int waited_on = 0;;) {
        PL_EACH (job, writer->waiting)
            PL_PUSH(*batch, *job);
        writer->waiting.count = 0;
        uv_mutex_unlock(&writer->lock);
        bool ok = store_check_in_place(writer->store, err) &&
                  sql_transaction(writer->store, write_jobs, batch, err);
        uv_mutex_lock(&writer->lock);
        waited_on += is_waited_on(writer);
        if (ok || err->code != EBUSY || writer->backlog > MAX_BACKLOG ||
            waited_on >= FLUSH_ATTEMPTS)
            return ok;
    }
}

static void release_batch(store_writer *writer, job_list *batch)
{
    size_t size = 0;
    uv_mutex_unlock(&writer->lock);
    PL_EACH (job, *batch) {
        size += weight(job);
        if (job->release)
            job->release(job->payload);
    }
    uv_mutex_lock(&writer->lock);
    writer->backlog -= size;
    writer->done += batch->count;
    uv_cond_broadcast(&writer->progressed);
}

static void run_thread(void *context)
{
    store_writer *writer = context;
    uv_mutex_lock(&writer->lock);
    while (writer->waiting.count || !writer->closing) {
        if (!writer->waiting.count) {
            uv_cond_wait(&writer->wake, &writer->lock);
            continue;
        }
        gather(writer);
        job_list batch = { 0 };
        pl_error err;
        if (!commit(writer, &batch, &err)) {
            writer->cause = err;
            writer->losses++;
        }
        release_batch(writer, &batch);
        free(batch.items);
    }
    uv_mutex_unlock(&writer->lock);
}

static void free_writer(store_writer *writer)
{
    store_close(writer->reader);
    store_close(writer->store);
    uv_cond_destroy(&writer->wake);
    uv_cond_destroy(&writer->progressed);
    uv_mutex_destroy(&writer->lock);
    free(writer->waiting.items);
    free(writer);
}

store_writer *store_writer_open(const char *path, pl_error *err)
{
    store *s = store_open(path, STORE_CREATE, err);
    if (!s)
        return NULL;
    store_writer *writer = PL_NEW(store_writer);
    writer->store = s;
    uv_mutex_init(&writer->lock);
    uv_cond_init(&writer->wake);
    uv_cond_init(&writer->progressed);
    int failure = uv_thread_create(&writer->thread, run_thread, writer);
    if (!failure)
        return writer;
    pl_fail(err, "cannot start the database's thread: %s", uv_strerror(failure));
    free_writer(writer);
    return NULL;
}

const char *store_writer_path(const store_writer *writer)
{
    return store_path(writer->store);
}

store *store_writer_reader(store_writer *writer, pl_error *err)
{
    if (!writer->reader)
        writer->reader = store_open(store_path(writer->store), STORE_READ, err);
    return writer->reader;
}

void store_writer_add(store_writer *writer, store_job job)
{
    uv_mutex_lock(&writer->lock);
    if (!writer->waiting.count)
        uv_cond_signal(&writer->wake);
    PL_PUSH(writer->waiting, job);
    writer->backlog += weight(&job);
    writer->added++;
    uv_mutex_unlock(&writer->lock);
}

bool store_writer_flush(store_writer *writer, pl_error *err)
{
    uv_mutex_lock(&writer->lock);
    uint64_t losses = writer->losses, wanted = writer->wanted = writer->added;
    uv_cond_signal(&writer->wake);
    while (writer->done < wanted)
        uv_cond_wait(&writer->progressed, &writer->lock);
    bool ok = writer->losses == losses;
    if (!ok)
        *err = writer->cause;
    uv_mutex_unlock(&writer->lock);
    return ok;
}

void store_writer_catch_up(store_writer *writer)
{
    uint64_t began_ns = uv_hrtime();
    uv_mutex_lock(&writer->lock);
    uint64_t wanted = writer->urgent = writer->added;
    uv_cond_signal(&writer->wake);
    while (writer->done < wanted && wait_for(writer, &writer->progressed, began_ns))
        continue;
    uv_mutex_unlock(&writer->lock);
}

uint64_t store_writer_losses(store_writer *writer, pl_error *err)
{
    uv_mutex_lock(&writer->lock);
    uint64_t losses = writer->losses;
    if (losses)
        *err = writer->cause;
    uv_mutex_unlock(&writer->lock);
    return losses;
}

void store_writer_close(store_writer *writer)
{
    if (!writer)
        return;
    uv_mutex_lock(&writer->lock);
    writer->closing = true;
    uv_cond_signal(&writer->wake);
    uv_mutex_unlock(&writer->lock);
    uv_thread_join(&writer->thread);
    free_writer(writer);
}
