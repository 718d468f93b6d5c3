#include "store/base/work/queue.h"

#include <string.h>

#include "store/base/os/system.h"

typedef struct {
    work_function *work, *done;
    void *context;
} work_item;

struct work_queue {
    uv_work_t request;
    uv_loop_t *loop;
    PL_LIST(work_item) items;
    work_item current; /* a copy of the first, since the list may move under the worker */
    bool trims_memory, closed;
};

static void advance(work_queue *queue);

static void work_on_current(uv_work_t *request)
{
    const work_item *item = &((work_queue *)request)->current;
    item->work(item->context);
}

static void on_worked(uv_work_t *request, int status)
{
    (void)status;
    work_queue *queue = (work_queue *)request;
    if (queue->current.done)
        queue->current.done(queue->current.context);
    memmove(queue->items.items, queue->items.items + 1, --queue->items.count * sizeof(work_item));
    if (queue->trims_memory)
        os_trim_memory();
    advance(queue);
}

static void advance(work_queue *queue)
{
    if (queue->items.count) {
        queue->current = queue->items.items[0];
        uv_queue_work(queue->loop, &queue->request, work_on_current, on_worked);
    } else if (queue->closed) {
        free(queue->items.items);
        free(queue);
    }
}

work_queue *work_queue_open(uv_loop_t *loop, bool trims_memory)
{
    return pl_copy(&(work_queue){ .loop = loop, .trims_memory = trims_memory }, sizeof(work_queue));
}

void work_queue_push(work_queue *queue, work_function *work, work_function *done, void *context)
{
    PL_PUSH(queue->items, (work_item){ work, done, context });
    if (queue->items.count == 1)
        advance(queue);
}

size_t work_queue_length(const work_queue *queue)
{
    return queue->items.count;
}

void work_queue_close(work_queue *queue)
{
    queue->closed = true;
    if (!queue->items.count)
        advance(queue);
}
