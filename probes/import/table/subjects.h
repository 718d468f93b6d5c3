/* In a long table, which process or series each row is about. */
#pragma once

#include "probes/import/table/cells.h"

typedef struct {
    char *name; /* empty where all rows are about the same */
    bool wanted, decides;
} subject;

typedef struct {
    PL_LIST(subject) list;
    uint32_t *of_row;
} table_subjects;

bool subjects_find(const table *t, table_subjects *subjects, pl_error *err);
void subjects_clear(table_subjects *subjects);
