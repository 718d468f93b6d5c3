#include "daemon/schedule/errands.h"

#include <malloc.h>

static void start_next(errands *all);

static void work(uv_work_t *request)
{
    errands *all = request->data;
    all->current->work(all->current);
    malloc_trim(0); /* or each of the pool's threads keeps a night's readings in its arena */
}

static void on_worked(uv_work_t *request, int status)
{
    (void)status;
    errands *all = request->data;
    errand *finished = all->current;
    all->current = NULL;
    finished->done(finished);
    start_next(all);
}

static void start_next(errands *all)
{
    if (all->current || STAILQ_EMPTY(&all->line))
        return;
    all->current = STAILQ_FIRST(&all->line);
    STAILQ_REMOVE_HEAD(&all->line, in_line);
    uv_queue_work(all->loop, &all->work, work, on_worked);
}

void errands_init(errands *all, uv_loop_t *loop)
{
    *all = (errands){ .loop = loop, .work.data = all };
    STAILQ_INIT(&all->line);
}

void errands_add(errands *all, errand *e)
{
    STAILQ_INSERT_TAIL(&all->line, e, in_line);
    start_next(all);
}

bool errands_are_done(const errands *all)
{
    return !all->current;
}
