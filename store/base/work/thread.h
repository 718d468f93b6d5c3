/* Work that may wait for long, on a thread of its own, because libuv's pool is small. */
#pragma once

#include "store/base/work/queue.h"

/* done runs on the loop afterwards, never from within this call. */
void run_in_thread(uv_loop_t *loop, work_function *work, work_function *done, void *context);
