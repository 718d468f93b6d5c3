#include "store/sqlite/writer.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

#include "store/sqlite/connection.h"

enum {
    GATHER_MS = 400,            /* jobs wait this long for company */
    MAX_BACKLOG = 64 << 20,     /* bytes that may wait for a locked file */
    PATIENCE_WHEN_WAITED_ON = 6 /* busy timeouts before a flush gives up on a locked file */
};

typedef PL_LIST(store_job) job_list;

struct store_writer {
    store *store;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake, settled;
    job_list waiting;
    size_t backlog;       /* the size of all jobs that are not settled */
    uint64_t added, done; /* jobs, ever */
    uint64_t wanted;      /* a flush waits for this many */
    uint64_t hurried;     /* this many are not to wait for company */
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
        if (!job->write(s, job->payload, err))
            return false;
    return true;
}

/* The functions down to run_thread are called with the lock held. */

static bool is_waited_on(const store_writer *writer)
{
    return writer->closing || writer->wanted > writer->done;
}

static struct timespec after_gathering(void)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += GATHER_MS * 1000000L;
    until.tv_sec += until.tv_nsec / 1000000000L;
    until.tv_nsec %= 1000000000L;
    return until;
}

static void gather(store_writer *writer)
{
    struct timespec until = after_gathering();
    while (!is_waited_on(writer) && writer->hurried <= writer->done &&
           pthread_cond_clockwait(&writer->wake, &writer->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
}

static bool commit(store_writer *writer, job_list *batch, pl_error *err)
{
    for (int waited_on = 0;;) {
        PL_EACH (job, writer->waiting)
            PL_PUSH(*batch, *job);
        writer->waiting.count = 0;
        pthread_mutex_unlock(&writer->lock);
        bool ok = sql_transaction(writer->store, write_jobs, batch, err);
        pthread_mutex_lock(&writer->lock);
        waited_on += is_waited_on(writer);
        if (ok || err->code != EBUSY || writer->backlog > MAX_BACKLOG ||
            waited_on >= PATIENCE_WHEN_WAITED_ON)
            return ok;
    }
}

static void settle(store_writer *writer, job_list *batch)
{
    size_t size = 0;
    pthread_mutex_unlock(&writer->lock);
    PL_EACH (job, *batch) {
        size += weight(job);
        if (job->release)
            job->release(job->payload);
    }
    pthread_mutex_lock(&writer->lock);
    writer->backlog -= size;
    writer->done += batch->count;
    pthread_cond_broadcast(&writer->settled);
}

static void *run_thread(void *context)
{
    store_writer *writer = context;
    pthread_mutex_lock(&writer->lock);
    while (writer->waiting.count || !writer->closing) {
        if (!writer->waiting.count) {
            pthread_cond_wait(&writer->wake, &writer->lock);
            continue;
        }
        gather(writer);
        job_list batch = { 0 };
        pl_error err;
        if (!commit(writer, &batch, &err)) {
            writer->cause = err;
            writer->losses++;
        }
        settle(writer, &batch);
        free(batch.items);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

store_writer *store_writer_open(const char *path, pl_error *err)
{
    store *s = store_open(path, STORE_CREATE, err);
    if (!s)
        return NULL;
    store_writer *writer = PL_NEW(store_writer);
    *writer = (store_writer){ .store = s,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .wake = PTHREAD_COND_INITIALIZER,
                              .settled = PTHREAD_COND_INITIALIZER };
    int failure = pthread_create(&writer->thread, NULL, run_thread, writer);
    if (!failure)
        return writer;
    pl_fail_errno(err, failure, "start the database's thread");
    store_close(s);
    free(writer);
    return NULL;
}

const char *store_writer_path(const store_writer *writer)
{
    return store_path(writer->store);
}

void store_writer_add(store_writer *writer, store_job job)
{
    pthread_mutex_lock(&writer->lock);
    if (!writer->waiting.count)
        pthread_cond_signal(&writer->wake);
    PL_PUSH(writer->waiting, job);
    writer->backlog += weight(&job);
    writer->added++;
    pthread_mutex_unlock(&writer->lock);
}

bool store_writer_flush(store_writer *writer, pl_error *err)
{
    pthread_mutex_lock(&writer->lock);
    uint64_t losses = writer->losses, wanted = writer->wanted = writer->added;
    pthread_cond_signal(&writer->wake);
    while (writer->done < wanted)
        pthread_cond_wait(&writer->settled, &writer->lock);
    bool ok = writer->losses == losses;
    if (!ok)
        *err = writer->cause;
    pthread_mutex_unlock(&writer->lock);
    return ok;
}

void store_writer_catch_up(store_writer *writer)
{
    struct timespec until = after_gathering();
    pthread_mutex_lock(&writer->lock);
    uint64_t wanted = writer->hurried = writer->added;
    pthread_cond_signal(&writer->wake);
    while (writer->done < wanted &&
           pthread_cond_clockwait(&writer->settled, &writer->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
    pthread_mutex_unlock(&writer->lock);
}

uint64_t store_writer_losses(store_writer *writer, pl_error *err)
{
    pthread_mutex_lock(&writer->lock);
    uint64_t losses = writer->losses;
    if (losses)
        *err = writer->cause;
    pthread_mutex_unlock(&writer->lock);
    return losses;
}

void store_writer_close(store_writer *writer)
{
    if (!writer)
        return;
    pthread_mutex_lock(&writer->lock);
    writer->closing = true;
    pthread_cond_signal(&writer->wake);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);
    store_close(writer->store);
    free(writer->waiting.items);
    free(writer);
}
