/* Carries a live run's call stacks from the probe into the store, with their symbols. */
#pragma once

#include "probes/heap/heap_probe.h"
#include "probes/runtimes/runtimes.h"
#include "store/sqlite/recorder.h"

typedef struct snapshots snapshots;

/* Borrows probe and recorder. Unless window_s is 0, only that much of the latest time is judged, so
 * most snapshots are kept there. */
snapshots *snapshots_open(heap_probe *probe, store_recorder *recorder, double window_s);
/* Blocks are marked on request, in processes up to this size; and at_end, if any stack has grown.
 */
void snapshots_set_marking(snapshots *s, double limit_bytes, bool at_end);
void snapshots_close(snapshots *s); /* accepts NULL */

/* How often to ask snapshots_due in a run without cycles, which is planned for this long or 0. */
double snapshots_period_s(double planned_s);

/* These two are quick. Any thread may call them at any time. */

/* Blocks born from now on belong to this level and phase; either may be NULL. */
void snapshots_set_context(snapshots *s, double time_s, const char *level, const char *phase);
/* Asked at each reading that could carry one. */
bool snapshots_due(snapshots *s, double time_s, bool ends_cycle);

/* These are slow. They run on a worker thread, after heap_probe_read and never beside it. */

typedef struct {
    double time_s;
    int32_t cycle;
    const char *label;  /* or NULL; a labelled snapshot is never thinned away */
    bool last;          /* the target is about to be stopped, or no longer watched */
    bool marks;         /* find the holders too, which pauses the target */
    runtimes *runtimes; /* to ask for theirs; or NULL */
} snapshot_request;

void snapshots_take(snapshots *s, const snapshot_request *request);
/* "f (12 MiB), g (3 MiB)": the largest stacks of a series at the latest snapshot, or NULL. The
 * caller frees it. */
char *snapshots_largest(snapshots *s, const char *series);
/* The target has gone, so the last snapshot is of this moment, however much later it is taken. */
void snapshots_stop_clock(snapshots *s, double time_s);
/* Once, when the run is over, however it ended. The target may be gone. */
void snapshots_finish(snapshots *s);
