/* A comparison of two runs, in any format. */
#pragma once

#include "report/history/compare.h"
#include "report/history/leak_lives.h"
#include "report/render/document/style.h"

/* Only the changes are required. */
typedef struct {
    const comparison *changes;
    const char *title;              /* before the comparison's own headline */
    const leak_lives *leaks;        /* up to the later run */
    const summary_finding *charted; /* a series */
    const pl_readings *curves[2];   /* its readings before, and after */
} comparison_view;

char *comparison_render(const comparison_view *view, report_style style); /* the caller frees it */
