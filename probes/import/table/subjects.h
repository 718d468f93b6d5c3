/* In a long table, which process each row is about, and what it measures. */
#pragma once

#include "probes/import/table/cells.h"

typedef struct {
    char *name;            /* empty where all rows are about the same */
    char *label;           /* what is measured, or empty */
    uint32_t label_number; /* the same for equal labels, and for all unless they decide */
    name_meaning meaning;  /* of the label, if that decides */
    pl_unit unit;          /* of the latest column that was read */
    bool has_unit, wanted, picked;
} subject;

struct table_subjects {
    PL_LIST(subject) list;
    uint32_t *of_row;
    bool labels_decide; /* what is memory, in place of the column's name */
};

static inline const name_meaning *subject_meaning(const table_subjects *subjects, const subject *s,
                                                  const column *c)
{
    return subjects->labels_decide ? &s->meaning : &c->meaning;
}

bool subjects_find(const table *t, table_subjects *subjects, pl_error *err);
/* Refuses rows that jump between several processes which no column tells apart. */
bool subjects_check_unmixed(const table *t, const table_subjects *subjects, const double *times_s,
                            const double *amounts, pl_error *err);
void subjects_clear(table_subjects *subjects);
