/* A call stack that grew, or several that are judged as one. */
#pragma once

#include "report/stacks/groups.h"
#include "report/trend/result.h"

/* What is still alive of the blocks born in one stretch of time, level or phase. */
typedef struct {
    const char *name; /* the level or phase; NULL for a stretch of time */
    double from_s, to_s;
    int64_t bytes, blocks;
} survivors;

typedef PL_LIST(survivors) survivor_list;

/* The bytes that go with one function. */
typedef struct {
    pl_shown_frame frame;
    int64_t bytes;
} suspect_share;

typedef PL_LIST(suspect_share) suspect_shares;

/* Borrows its strings from the recording. */
typedef struct suspect suspect;

struct suspect {
    char id[64]; /* from the frames' names, so the same across builds; or another tool's own */
    const char *heap;
    const char *type;       /* as in pl_stack */
    pl_unit unit;           /* of all its `bytes` and rates: descriptors are counted */
    stack_list stacks;      /* several for a roll-up */
    pl_shown_frames frames; /* innermost first; for a roll-up, those that its stacks share */
    size_t headline_frame;  /* the first that is not an allocator or its wrapper */
    int64_t bytes, blocks;  /* at the last snapshot */
    int64_t grown_bytes;    /* since the end of warm-up */
    pl_readings curve;      /* bytes at each snapshot */
    survivor_list by_birth, by_level, by_phase; /* the last two largest first */
    suspect_shares callers; /* of a roll-up: where its stacks first differ, outwards */
    suspect_shares parts;   /* of one that was joined by its holder: the function of each part */
    pl_marks marks;         /* its own copy, summed over its stacks */
    bool is_site; /* in each of its stacks, only plumbing lies further in than its function */

    /* The result of each step. `trend` is the conclusion. */
    trend_result own, accounted, weighed, trend;
    /* The leak of descriptors, threads or graphics objects whose memory this is. It is then
     * reported there, as backing_bytes, and is not among the findings' suspects. */
    const suspect *backs;
    int64_t backing_bytes;
    double weight;  /* by which it is ranked among those of its verdict */
    bool sure;      /* its own growth is beyond luck, even among all the run's stacks */
    bool confirmed; /* a leak that can fail the run by itself */
    bool contained, tolerated, suppressed; /* reported, but does not fail the run */
};

typedef PL_LIST(suspect) suspect_list;

/* All that describes the group, without a verdict. */
suspect suspect_of(const stack_group *group, const timeline *line, double warm_up_s);
/* Of more stacks than `part` has, with its name and frames. */
suspect suspect_named_after(const suspect *part, stack_list stacks, const timeline *line,
                            double warm_up_s);
void suspect_shares_add(suspect_shares *shares, const pl_shown_frame *frame, int64_t bytes);
void suspect_shares_sort(suspect_shares *shares); /* largest first */
void suspect_clear(suspect *s);
void suspects_clear(suspect_list *suspects);

bool suspect_is_blamed(const suspect *s);     /* it leaks, and nothing excuses it */
bool suspect_is_suppressed(const suspect *s); /* and would otherwise be in question */
