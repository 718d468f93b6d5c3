/* Slow work off the loop, one piece at a time, which bounds the memory and leaves the pool's other
 * threads to the readings. */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>
#include <uv.h>

/* The first member of its owner's struct. */
typedef struct errand {
    void (*work)(struct errand *e); /* on another thread */
    void (*done)(struct errand *e); /* on the loop; it may free e, or add it again */
    STAILQ_ENTRY(errand) in_line;
} errand;

typedef struct {
    uv_loop_t *loop;
    uv_work_t work;
    STAILQ_HEAD(, errand) line;
    errand *current;
} errands;

void errands_init(errands *all, uv_loop_t *loop);
void errands_add(errands *all, errand *e);
bool errands_are_done(const errands *all);
