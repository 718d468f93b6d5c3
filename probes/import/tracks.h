/* Readings as a file gives them, on their way to becoming series: put in order, cut into one life
 * for each process, and set on one time axis. */
#pragma once

#include <math.h>

#include "probes/import/job.h"

typedef enum {
    TRACK_ELAPSED,     /* seconds from any origin */
    TRACK_UNIX,        /* seconds since 1970 */
    TRACK_WALL_CLOCK,  /* the same, but by a clock in an unknown zone */
    TRACK_BIASED_CLOCK /* a wall clock, made Unix time by the offset that it had at the start */
} track_clock;

/* Values that are no readings. */
#define TRACK_GONE 0.0    /* the process was not there */
#define TRACK_RESTART NAN /* another process takes over from here */

typedef struct {
    char *name;       /* owned */
    const char *file; /* borrowed */
    pl_unit unit;
    bool decides, exact;
    track_clock clock;
    pl_readings readings; /* in the file's order */
} track;

typedef PL_LIST(track) track_list;

static inline void track_add(track *t, double time_s, double value)
{
    PL_PUSH(t->readings, (pl_reading){ time_s, value, PL_NO_CYCLE, false });
}

/* Moves the readings into the recording's series, and sets its start and duration. */
bool tracks_finish(track_list *tracks, import_job *job, pl_error *err);
void tracks_clear(track_list *tracks);
