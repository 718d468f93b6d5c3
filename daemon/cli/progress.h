/* Shows a live run on standard error: one line that rewrites itself on a terminal, and a plain line
 * now and then anywhere else. A reader that has stalled loses lines and never holds up the run. */
#pragma once

#include "daemon/session/session.h"

typedef struct progress progress;

progress *progress_open(uv_loop_t *loop, session *s);
/* A line of its own, which may hold any bytes. */
void progress_print(progress *p, const char *format, ...) PL_PRINTF(2);
/* Erases the live line. The loop frees p later. */
void progress_close(progress *p);
