/* Readings of one quantity over a run. */
#pragma once

#include <stdint.h>

#include "store/base/index.h"
#include "store/base/units.h"

#define PL_NO_CYCLE (-1)

/* A missed reading is absent, never a zero. */
typedef struct {
    double time_s; /* since the run began; never decreases */
    double value;
    int32_t cycle;   /* the cycle under way, or PL_NO_CYCLE */
    bool ends_cycle; /* taken at that cycle's end, before the next began */
} pl_reading;

typedef PL_LIST(pl_reading) pl_readings;

#define PL_CHART_POINTS 1200
/* A copy of at most that many: the first and last, and the lowest and highest of each stretch
 * between. */
pl_readings pl_readings_thin(const pl_readings *readings);

/* What a series measures. Names are what is stored, and this is the one reading of them. */
typedef enum {
    PL_SERIES_OTHER,
    PL_SERIES_PRIVATE,
    PL_SERIES_VIRTUAL,
    PL_SERIES_SHARED_UNSEEN, /* shared mappings in which untouched pages may take memory */
    PL_SERIES_DESCRIPTORS,
    PL_SERIES_HANDLES,
    PL_SERIES_GDI_OBJECTS,
    PL_SERIES_USER_OBJECTS,
    PL_SERIES_THREADS,
    PL_SERIES_MAPPINGS,
    PL_SERIES_CHILDREN,
    PL_SERIES_BREAKDOWN, /* one library's or one executable's share of a total */
    PL_SERIES_GAUGE,
    /* How many of a role's programs have been started, and have ended, since it was ready. */
    PL_SERIES_PROGRAMS_JOINED,
    PL_SERIES_PROGRAMS_LEFT,
    PL_SERIES_UNSEEN, /* see runtime.h, as for the next */
    PL_SERIES_GO_MAPPED,
    /* Those that call stacks can make up. */
    PL_SERIES_MALLOC,
    PL_SERIES_MMAP,
    PL_SERIES_THREAD_STACKS,
    PL_SERIES_CUSTOM_HEAP,
    PL_SERIES_MANAGED_HEAP, /* what is live after a collection */
    PL_SERIES_IMPORTED,
    /* The parts of private memory. */
    PL_SERIES_RESIDENT_STATIC,
    PL_SERIES_RESIDENT_STACKS,
    PL_SERIES_RESIDENT_MMAP,
    PL_SERIES_RESIDENT_MALLOC,
    PL_SERIES_RESIDENT_SLACK,
    PL_SERIES_RESIDENT_UNEXPLAINED,
} pl_series_kind;

pl_series_kind pl_series_kind_named(const char *name);
pl_series_kind pl_series_kind_of_heap(const char *heap); /* as in a live run's pl_stack */
/* What pl_stack calls the heap that the series measures, within the name; or NULL. */
const char *pl_series_heap(const char *name);
/* The same, also for the counts that call stacks make up: fds and handles. */
const char *pl_series_stacks(const char *name);

typedef struct {
    char *name; /* process/private, heap/malloc, import/COLUMN... */
    pl_unit unit;
    bool decides;     /* it can fail the run */
    bool exact;       /* counts and exact live bytes, to which --min-growth does not apply */
    double limit;     /* the nearest limit that the system sets on it, or 0 */
    char *limit_name; /* "the cgroup limit", "the machine's memory"... */
    pl_readings readings;
} pl_series;

/* One reading of one series, on its way from a probe to the store. The name is borrowed. */
typedef struct {
    const char *name;
    pl_unit unit;
    bool decides, exact;
    double value;
} pl_measure;

typedef PL_LIST(pl_measure) pl_measures;

typedef struct {
    int32_t number; /* as in pl_reading; a live run counts from 1 */
    uint32_t level; /* into the recording's levels, or PL_NONE */
    double start_s, end_s;
} pl_cycle;

typedef PL_LIST(pl_cycle) pl_cycles; /* finished cycles, in order */
