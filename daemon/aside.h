/* Work that may wait for long, on a thread of its own. libuv's pool is small, and takes the
 * readings. */
#pragma once

#include <uv.h>

/* done runs on the loop afterwards, never from within this call. */
void aside_run(uv_loop_t *loop, void (*work)(void *context), void (*done)(void *context),
               void *context);
