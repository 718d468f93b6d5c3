/* Holds a live run's readings to its budgets. */
#pragma once

#include "store/model/series.h"

typedef struct {
    char *series;
    double limit, value; /* value is the one that broke it, or the latest */
    double loosest;      /* of the limits that the target has set */
    pl_unit unit;
    bool broken;
    bool is_users;                   /* else the target has set it */
    bool awaits_snapshot;            /* its breach has not been reported yet */
    double over_at_s, longest_gap_s; /* when it was last high; the longest time between two such */
} budget;

typedef PL_LIST(budget) budget_list;

/* Adds or changes one. NULL if there are too many. */
budget *budgets_set(budget_list *budgets, const char *series, double limit);
budget *budgets_find(const budget_list *budgets, const char *series);
/* Whether the reading breaks a budget that was kept, or ends a broken one's episode. */
bool budget_changes(budget *b, const pl_measures *measures, double time_s);
bool budgets_await_snapshot(const budget_list *budgets);
void budget_note_high(budget *b, double time_s);
/* "heap/malloc is at 12 MiB, over its budget of 10 MiB". The caller frees it. */
char *budget_describe(const budget *b, const char *name, const char *largest_stacks);
void budgets_clear(budget_list *budgets);
