/* Repeats expensive work only as often as its measured cost allows. Due when zeroed. */
#pragma once

#include <stdbool.h>

typedef struct {
    double last_s, cost_s, cpu_at_begin_s, advanced_s;
} pl_pacer;

/* Whether the work would now stay within `share` of the time. */
bool pl_pacer_due(const pl_pacer *pacer, double time_s, double share);
/* If it is due, starts timing the calling thread and returns true; call pl_pacer_end after it. */
bool pl_pacer_begin(pl_pacer *pacer, double time_s, double share);
/* The same, but it also begins before it is due, until that has cost advance_s in all. */
bool pl_pacer_begin_ahead(pl_pacer *pacer, double time_s, double share, double advance_s);
void pl_pacer_end(pl_pacer *pacer);
