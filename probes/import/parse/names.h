/* What the name of a column, a metric or a label says about its values. */
#pragma once

#include "probes/import/parse/number.h"
#include "probes/import/parse/unicode.h"

typedef enum {
    NAME_UNKNOWN,
    NAME_AMOUNT, /* "value", "bytes", "used_mb": it does not say of what */
    NAME_OTHER,  /* known not to be memory in use: a counter, rate, total or limit */
    NAME_TIME,
    NAME_CYCLE,
    NAME_LEVEL,
    NAME_PID,
    NAME_PROCESS, /* its name */
    NAME_SUBJECT, /* which pod or host a row is about */
    NAME_METRIC,  /* what a row measures, or else its subject */
    NAME_PART,    /* of the memory, such as swap or a cache; or its peak */
    /* Memory in use. The GPU's decides, and of the others the last kind that a file has. */
    NAME_GPU,
    NAME_MACHINE,
    NAME_VIRTUAL,
    NAME_PERCENT,
    NAME_MEMORY,
} name_kind;

typedef struct {
    name_kind kind;
    size_unit unit;
    double time_unit_s;  /* or 0 */
    bool is_decimal;     /* its MB is known to be a million */
    bool is_plain_time;  /* "time" or "elapsed (s)", as against "load time" */
    bool is_elapsed;     /* not the time of day */
    bool is_duration;    /* of each row, so that the clock is their sum */
    bool is_free;        /* it falls as memory is taken */
    bool is_resident;    /* RSS, private bytes and the like, which only a process has */
    bool may_be_machine; /* "RAM used": the machine's, if the process has a figure of its own */
    bool may_be_total;   /* "RAM": the size of the memory, if it never changes */
    bool may_be_use;     /* memory in use, though it is named like a part, a limit or a total */
    bool needs_unit;     /* it is memory only if its values have a unit of size */
    bool from_ps;        /* RSS, VSZ and the like, which ps and /proc give in KiB */
} name_meaning;

static inline bool name_is_memory(name_kind kind)
{
    return kind >= NAME_GPU;
}

/* Whether it is not known to be memory in use, but might be. */
static inline bool name_is_in_doubt(const name_meaning *meaning, bool values_have_unit)
{
    bool is_size = meaning->kind <= NAME_AMOUNT && (meaning->unit.known || values_have_unit);
    return !meaning->unit.percent && !name_is_memory(meaning->kind) &&
           (is_size || meaning->may_be_use);
}

/* Whether memory of this kind is reported, given the best kind that there is. */
static inline bool name_is_shown(name_kind kind, name_kind best)
{
    return name_is_memory(kind) && (kind == best || kind == NAME_VIRTUAL || kind == NAME_GPU);
}

/* Corrects the meaning by whether the values have units, and whether the same file has a process's
 * resident memory. */
void name_refine(name_meaning *meaning, bool values_have_unit, bool beside_resident);

name_meaning name_interpret(const char *name);

/* Whether a name is that of a pod or a program, as in a dashboard's legend. */
typedef enum { SUBJECT_NO, SUBJECT_POSSIBLE, SUBJECT_LIKELY } subject_likelihood;
subject_likelihood name_as_subject(const char *name, const name_meaning *meaning);

/* A cell of a row of units: "MiB", "(s)", "-" or nothing. */
bool name_is_only_a_unit(const char *cell);
/* The length of \\HOST\Process(game)\ in a perfmon counter's path; 0 for any other name. */
unsigned name_counter_start(const char *name);
