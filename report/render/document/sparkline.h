/* A series at the size of a word. Nothing is added for fewer than two readings. */
#pragma once

#include "store/model/series.h"

void sparkline_blocks(pl_buffer *out, const pl_readings *readings);
void sparkline_svg(pl_buffer *out, const pl_readings *readings);

/* The readings in one stretch of time. All three are NAN if there are none. */
typedef struct {
    double low, mean, high;
} slice;

/* Divides from_s to to_s into count equal stretches. */
void slices_of(const pl_readings *readings, double from_s, double to_s, slice *slices,
               size_t count);
