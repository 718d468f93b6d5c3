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
