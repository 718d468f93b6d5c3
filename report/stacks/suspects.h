/* The call stacks that leak, and those that grew and levelled off. */
#pragma once

#include "report/trend/trend.h"
#include "store/model/recording.h"

#define SUSPECTS_MOST_UNPROVEN 10 /* that are listed, each of the undecided and the bounded */

/* What is still alive of the blocks born in one stretch of time, level or phase. */
typedef struct {
    const char *name; /* the level or phase; NULL for a stretch of time */
    double from_s, to_s;
    int64_t bytes, blocks;
} survivors;

typedef PL_LIST(survivors) survivor_list;

/* Borrows its strings from the recording. */
typedef struct {
    char id[64]; /* from the frames' names, so the same across builds; or another tool's own */
    const char *heap;
    pl_verdict verdict;
    bool confirmed;             /* a leak that can fail the run by itself */
    bool tolerated, suppressed; /* reported, but does not fail the run */
    bool may_be_garbage;        /* undecided only because its collector has not run yet */
    int64_t bytes, blocks;      /* at the last snapshot */
    int64_t grown_bytes;        /* since the end of warm-up */
    trend_result trend;         /* its rate, onset, ceiling and reason */
    pl_shown_frames frames;     /* innermost first; for a roll-up, those that its stacks share */
    size_t headline_frame;      /* the first that is not an allocator or its wrapper */
    PL_LIST(uint32_t) stacks;   /* into the profile; several for a roll-up */
    pl_readings curve;          /* bytes at each snapshot */
    survivor_list by_birth, by_level, by_phase; /* the last two largest first */
} suspect;

typedef PL_LIST(suspect) suspect_list;

/* Leaks, worst first; then undecided; then bounded. */
suspect_list suspects_find(const pl_recording *recording, double warm_up_s);
/* Makes the heap's bounded suspects undecided, for this reason. */
void suspects_doubt_bounded(suspect_list *suspects, const char *heap, const char *reason);
/* The line for --suppress that would silence it. The caller frees it. */
char *suspect_suppression(const suspect *s);
void suspects_clear(suspect_list *suspects);
