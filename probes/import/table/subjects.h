/* In a long table, which process or series each row is about. */
#pragma once

#include "probes/import/table/cells.h"

typedef struct {
    char *name;     /* empty where all rows are about the same */
    size_unit unit; /* where the name is a metric's, such as rss_mb */
    bool wanted, decides;
} subject;

struct table_subjects {
    PL_LIST(subject) list;
    uint32_t *of_row;
};

bool subjects_find(const table *t, table_subjects *subjects, pl_error *err);
void subjects_clear(table_subjects *subjects);
