/* The daemon's own work: the morning digest, and retention. */
#pragma once

#include "daemon/schedule/daemon_config.h"
#include "daemon/schedule/daemon_context.h"

typedef struct maintenance maintenance;

/* The config is borrowed, and may be replaced in place between calls. */
maintenance *maintenance_open(daemon_context *shared, const daemon_config *current, store *history,
                              double now);
/* While runs_are_ending, the digest waits a while for them. */
void maintenance_tick(maintenance *m, bool runs_are_ending, double now);
void maintenance_note_reload(maintenance *m, double now);
void maintenance_stop(maintenance *m); /* what is under way is finished */
void maintenance_free(maintenance *m); /* once the work queue is empty */
