/* Holds a live run's readings to its budgets and to the guard. */
#pragma once

#include "daemon/session/sampler.h"

typedef struct {
    char *series;
    double limit, value; /* value is the one that broke it, or the latest */
    double loosest;      /* of the limits that the target has set */
    pl_unit unit;
    bool broken, seen;
} budget;

typedef PL_LIST(budget) budget_list;

/* Adds or changes one. NULL if there are too many. */
budget *budgets_set(budget_list *budgets, const char *series, double limit);
budget *budgets_find(const budget_list *budgets, const char *series);
/* Whether the measures break a budget that was kept, or bring a broken one well back under. */
bool budget_changes(budget *b, const pl_measures *measures);
/* "heap/malloc is at 12 MiB, over its budget of 10 MiB". The caller frees it. */
char *budget_describe(const budget *b, const char *largest_stacks);
void budgets_clear(budget_list *budgets);

/* Why the target must be ended before it takes the machine down, or NULL. guard_bytes is as in
 * session_settings. The caller frees it. */
char *guard_objection(double guard_bytes, const sample *taken);
