/* What a column's name says about it. */
#pragma once

#include "probes/import/parse/number.h"
#include "probes/import/parse/unicode.h"

typedef enum {
    NAME_UNKNOWN,
    NAME_OTHER, /* known to be neither memory nor any of the below */
    NAME_TIME,
    NAME_CYCLE,
    NAME_LEVEL,
    NAME_PID,
    NAME_PROCESS, /* its name */
    NAME_SUBJECT, /* which pod, host or series a row is about */
    /* Memory. Of these, the last kind that a table has decides. */
    NAME_PEAK,
    NAME_PART, /* swap, a cache, a kernel pool, the whole machine, a file */
    NAME_VIRTUAL,
    NAME_PERCENT,
    NAME_MEMORY,
} name_kind;

typedef struct {
    name_kind kind;
    size_unit unit;
    double time_unit_s; /* or 0 */
    bool is_plain_time; /* "time" or "elapsed (s)", as against "load time" */
    bool is_elapsed;    /* elapsed time, not the time of day */
    bool is_total;      /* the sum of what is in use, or the size of the machine */
    bool from_ps;       /* RSS, VSZ and the like, which ps and /proc give in KiB */
    bool from_psrecord; /* whose CSV gives MiB without saying so */
} name_meaning;

name_meaning name_interpret(const char *name);
/* A cell of a row of units: "MiB", "(s)", "-" or nothing. */
bool name_is_only_a_unit(const char *cell);
/* The length of \\HOST\Process(game)\ in a perfmon counter's path; 0 for any other name. */
unsigned name_counter_start(const char *name);
