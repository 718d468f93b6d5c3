/* The messages that name a table's columns and cells. */
#include "probes/import/table/table.h"

#define MAX_LIST_BYTES 400
#define MORE " and more"

void list_add(pl_buffer *list, size_t place, const char *name)
{
    PL_AUTO char *item =
        pl_format(place ? "%zu '%.*s'" : "%.0zu'%.*s'", place, (int)pl_text_fit(name, 120), name);
    if (!list->size)
        pl_buffer_add_text(list, item);
    else if (!pl_ends_with(list->bytes, MORE) && !strstr(list->bytes, item))
        pl_buffer_printf(list, list->size < MAX_LIST_BYTES ? ", %s" : MORE, item);
}

bool table_list_choices(const table *t)
{
    PL_AUTO pl_buffer list = { 0 };
    bool by_label = t->subjects.count && (t->layout == LAYOUT_LOG || *t->subjects.items->label);
    for (size_t i = 0; i < (by_label ? t->subjects.count : t->columns.count); i++)
        list_add(&list, by_label ? 0 : i + 1,
                 by_label        ? t->subjects.items[i].label
                 : t->has_header ? t->names.items[i]
                                 : t->columns.items[i].example);
    pl_error problem = *t->err;
    return pl_fail(t->err, "%s. The %s %s", problem.message, by_label ? "rows have" : "columns are",
                   list.bytes);
}

bool cell_expected(const table *t, const column *c, size_t row_number, const char *what,
                   const char *remedy)
{
    const char *cell = cell_at(c, row_number);
    return TABLE_FAIL(t, t->rows.items[row_number].line,
                      "expected %s in column '%s', but found '%.*s'%s", what, c->name,
                      (int)pl_text_fit(cell, 80), cell, remedy);
}
