/* Round values for a chart's axes, and their labels. page.js does the same when it zooms. */
#pragma once

#include "report/text/wording.h"

typedef enum { AXIS_BYTES, AXIS_COUNT, AXIS_PERCENT, AXIS_SECONDS } axis_kind;

typedef struct {
    axis_kind kind;
    double low, high, step;
} axis;

axis_kind axis_kind_of(pl_unit unit);
const char *axis_kind_name(axis_kind kind);
/* At most about `ticks` round steps over low to high, which must differ. */
axis axis_over(axis_kind kind, double low, double high, double ticks);
phrase axis_label(const axis *a, double value);
