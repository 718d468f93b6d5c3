/* Every threshold of the verdict. docs/verdict.md and docs/stacks.md say where each applies, and
 * tests/e2e/test_error_rates.py fails when a change to one makes an error rate worse. */
#pragma once

/* How much evidence is enough. */
#define FEWEST_READINGS 12 /* two halves of six: fewer cannot tell a bend from noise */
#define FEWEST_SNAPSHOTS 4 /* three intervals: the least in which a pace can be seen to hold */
#define FEWEST_POINTS 5    /* in a window: a shape has up to four parameters */
#define FEWEST_POINTS_IF_SHORT 8 /* a short window is one of several tries, so it needs more */
#define FEWEST_VISITS 3          /* to a level: a median needs three */
#define DOUBLINGS 4              /* three jumps can be three subsystems starting */
#define FEW_LOST 3               /* fewer blocks can be in flight, or hidden from a mark */
#define FEW_BLOCKS 10            /* fewer can line up by luck */
#define MANY_BLOCKS 30           /* from here on, a count scatters like a normal variable */
#define FEW_PATHS 3              /* more call stacks than this are rolled up */

/* Shares of a whole. One scale serves all rules, so that none is tuned by itself. */
#define TRACE_SHARE 0.03 /* as good as nothing; also the least error that a rate admits to */
#define SMALL_SHARE 0.05
#define LATE_SHARE 0.08 /* the end of a run, too short for a window */
#define START_UP_SHARE 0.1
#define EARLY_SHARE 0.25
#define MAJORITY 0.6
#define MOST_SHARE 0.7

/* Likewise for ratios. */
#define CLEAR_FACTOR 1.5
#define DWARFING_FACTOR 4
#define SURE_Z 3 /* standard errors */
#define INTERVAL_Z 1.96

/* Views and windows. */
#define LATER_WINDOWS 0.7, 0.52, 0.35, 0.24 /* each about 0.7 of the last, for a late onset */
#define LONG_WINDOW 0.6                     /* long enough to hold several bursts or swings */
#define MINIMA_BLOCKS 64, 40, 24, 16, 10    /* one is just wider than a collection's period */
#define RANK_BLOCKS 16                      /* each holds most levels of a shuffled order */
#define COARSEST_SHARE 0.01   /* readings that never differ by less are steps, not rounding */
#define SMOOTHER_SHARE 0.8    /* fitting sizes to levels smooths pure noise by less than this */
#define TIME_HANDICAP 1.15    /* the view by cycle wins a near tie */
#define FEWEST_PERIODS 1.6    /* of a slow swing: fewer are a bend */
#define MOST_PERIODS 10.0     /* more are removed by block minima */
#define SEASONAL_RESIDUE 0.15 /* of what a cubic leaves: the best period gains less by luck */

/* Shapes, as powers of the run's progress. */
#define LEAST_LEAK_POWER 0.7 /* a leak under a load that eases; a square root is a cache's */
#define GROWING_POWERS 1.5, 2, 3
#define SETTLING_POWERS 0.25, 0, -0.5, -1, -2, -4, -8 /* 0 is the logarithm */

/* Leads in deviance: 4, 8 and 12 are two, nearly three, and three and a half standard errors. */
#define USUAL_MARGIN 4
#define DOUBT_MARGIN 8
#define LEAK_MARGIN 12
#define CORNER_CHARGE 4.5 /* what the best of some twenty corners gains by luck */

/* Rises, counted in equal steps. */
#define SINGLE_STEP 1.3 /* one step, and noise */
#define DOUBT_STEPS 2.5
#define LEAK_STEPS 3.3       /* more than three equal ones, which a warm-up can take too */
#define LATE_HALF_SHARE 0.22 /* a logarithm makes about this much of its rise in the later half */
#define WANDERING_FACTOR 5   /* a rise within so many drawdowns may skip a quarter by chance */
#define MOST_HIDDEN 0.25     /* of the peak: noise that could hide more leaves a run undecided */
#define LEAST_DOUBLING_FACTOR 1.3 /* containers grow by 1.5 or 2; a jump is measured roughly */
#define SURE_DOUBLING_FACTOR 3    /* beyond this, record demands look like a container */
#define MOST_DOUBLING_FACTOR 5    /* some hash tables grow by 4 */
#define RATE_TIE 0.002            /* errors this close count as equal, so the longer line wins */

/* A sawtooth. */
#define SHORTEST_PERIOD 8 /* points; block minima see through a shorter one */
#define FEWEST_TEETH 2.2
#define LEAST_TOOTH_GAIN 0.04 /* of its height; a period that is slightly wrong fakes less */

/* Call stacks. */
#define SUSPECT_P 0.05    /* for a stack to be listed as growing steadily */
#define LIKELY_P 0.02     /* for one of few snapshots to be called a leak */
#define FALSE_ALARMS 0.01 /* in a run, over all its stacks */
#define OLD_SHARE 0.1     /* of the run: a block this old is no longer in passing use */
#define MOST_DEATHS 0.15  /* of old blocks between two censuses: more is turnover */
#define AGES_ODDS 10      /* what addresses that stay, or go, are worth as evidence */
#define MOST_LUCK 0.2     /* by which a count of rare events may excuse a falling pace */
#define SURE_PACE 0.83    /* of the earlier half's: a cache that is filling keeps less */

/* Accounting. */
#define BLOCK_OVERHEAD 32           /* bytes: a header and rounding, in the usual allocators */
#define PINNED_SHARE 0.25           /* of a heap's growth: the holes among its blocks */
#define PINNED_BYTES 4096.0         /* a page */
#define MAPPED_BLOCK (128.0 * 1024) /* the least that glibc maps by itself */
#define LARGE_BLOCK (1024.0 * 1024) /* large enough to be an allocator's own zone */

/* Collected runtimes. */
#define COMPILER_SCRATCH (24 * LARGE_BLOCK) /* what a JIT frees again, and malloc keeps */
#define COMPILER_WARM_UP (96.0 * 1024)   /* live: type feedback, resolved constants, lazy tables */
#define INTERPRETER_WARM_UP (8.0 * 1024) /* live: interned names and inline caches */
#define GO_UNTOUCHED (4 * LARGE_BLOCK)   /* Go takes its heap in steps of this size */

/* Levels. */
#define BLAME_Z 3.5    /* tens of levels are tried, and none should be named by luck */
#define DISAGREE_Z 2.5 /* between what a level's cycles gained and the blocks born in it */
#define LEAST_DURATION_SPREAD 0.15 /* of cycles' lengths: less cannot part time from loads */
