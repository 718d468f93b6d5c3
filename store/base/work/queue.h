/* Work off the loop, one item at a time and in order. That bounds the memory, and leaves the other
 * threads of libuv's pool free. Each user bounds what it has waiting. */
#pragma once

#include <stdbool.h>
#include <uv.h>

typedef struct work_queue work_queue;
typedef void work_function(void *context);

/* With trims_memory, what an item has freed goes back to the system. */
work_queue *work_queue_open(uv_loop_t *loop, bool trims_memory);
/* work runs on another thread, and then done, unless it is NULL, on the loop. */
void work_queue_push(work_queue *queue, work_function *work, work_function *done, void *context);
size_t work_queue_length(const work_queue *queue); /* an item counts until its done has returned */
void work_queue_close(work_queue *queue);          /* frees it once it is empty */
