/* The daemon's own work: the morning digest, and retention. */
#pragma once

#include "daemon/schedule/daemon_config.h"
#include "daemon/schedule/daemon_context.h"

typedef struct chores chores;

/* The agenda is borrowed, and may be replaced in place between calls. */
chores *chores_open(workplace *place, const agenda *current, store *history, double now);
/* While runs_are_ending, the digest waits a while for them. */
void chores_tick(chores *c, bool runs_are_ending, double now);
void chores_note_reload(chores *c, double now);
void chores_stop(chores *c); /* what is under way is finished */
void chores_free(chores *c); /* once the errands are done */
