/* A run's data for other tools. The caller checks the stream for errors. */
#pragma once

#include <stdio.h>

#include "store/model/recording.h"

typedef struct {
    const pl_recording *recording;
    const char *heap;  /* only this one; or NULL */
    uint32_t baseline; /* profiles hold what grew since this snapshot; PL_NONE: all that is live */
} export_request;

/* A row for each moment and a column for each series. */
bool export_csv(const export_request *request, FILE *out, pl_error *err);
/* A gzip-compressed profile.proto. */
bool export_pprof(const export_request *request, FILE *out, pl_error *err);
/* A line for each stack, as flame graph tools read them. */
void export_folded(const export_request *request, FILE *out);

/* What the request selects of a stack; no bytes if it leaves the stack out. */
pl_usage export_usage(const export_request *request, const pl_stack *stack);
