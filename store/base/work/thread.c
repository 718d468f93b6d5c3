#include "store/base/work/thread.h"

#include "store/base/memory.h"

typedef struct {
    uv_async_t finished;
    uv_thread_t thread;
    bool threaded;
    work_function *work, *done;
    void *context;
} thread_task;

static void on_closed(uv_handle_t *finished)
{
    thread_task task = *(thread_task *)finished;
    free(finished);
    task.done(task.context);
}

static void on_finished(uv_async_t *finished)
{
    thread_task *task = (thread_task *)finished;
    if (task->threaded)
        uv_thread_join(&task->thread);
    uv_close((uv_handle_t *)finished, on_closed);
}

static void perform(void *context)
{
    thread_task *task = context;
    task->work(task->context);
    uv_async_send(&task->finished);
}

void run_in_thread(uv_loop_t *loop, work_function *work, work_function *done, void *context)
{
    thread_task *task = PL_NEW(thread_task);
    *task = (thread_task){ .work = work, .done = done, .context = context };
    uv_async_init(loop, &task->finished, on_finished);
    task->threaded = uv_thread_create(&task->thread, perform, task) == 0;
    if (!task->threaded)
        perform(task); /* the machine is out of threads */
}
