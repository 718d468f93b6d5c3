#include "daemon/aside.h"

#include "store/base/memory.h"

typedef struct {
    uv_async_t finished;
    uv_thread_t thread;
    bool threaded;
    void (*work)(void *context), (*done)(void *context);
    void *context;
} aside;

static void on_closed(uv_handle_t *finished)
{
    aside job = *(aside *)finished;
    free(finished);
    job.done(job.context);
}

static void on_finished(uv_async_t *finished)
{
    aside *job = (aside *)finished;
    if (job->threaded)
        uv_thread_join(&job->thread);
    uv_close((uv_handle_t *)finished, on_closed);
}

static void perform(void *context)
{
    aside *job = context;
    job->work(job->context);
    uv_async_send(&job->finished);
}

void aside_run(uv_loop_t *loop, void (*work)(void *context), void (*done)(void *context),
               void *context)
{
    aside *job = PL_NEW(aside);
    *job = (aside){ .work = work, .done = done, .context = context };
    uv_async_init(loop, &job->finished, on_finished);
    job->threaded = uv_thread_create(&job->thread, perform, job) == 0;
    if (!job->threaded)
        perform(job); /* better late than never: the machine is out of threads */
}
