/* JUnit XML as GitLab and Jenkins read it. */
#pragma once

#include "store/base/buffer.h"
#include "store/model/run.h"

typedef enum { JUNIT_PASS, JUNIT_FAILURE, JUNIT_ERROR, JUNIT_SKIPPED } junit_outcome;

/* Set the name and leave the rest zeroed. */
typedef struct {
    const char *name;
    double time_s;
    pl_buffer cases;
    size_t counts[JUNIT_SKIPPED + 1];
} junit_suite;

typedef struct {
    const char *group; /* NULL: the suite's name */
    const char *name;  /* the same from night to night, so that history lines up */
    junit_outcome outcome;
    const char *message;
    const char *details; /* or NULL */
    double time_s;
} junit_case;

void junit_add(junit_suite *suite, junit_case test);
char *junit_finish(junit_suite *suite); /* the whole file; the caller frees it */
junit_outcome junit_outcome_of(pl_exit_status status);
