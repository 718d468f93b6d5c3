#include "store/sqlite/marks.h"

#include "store/sqlite/row_writes.h"

static sql_value number_if(bool known, uint32_t number)
{
    return known ? sql_integer(number) : sql_text(NULL);
}

static void write_marks(sql_writes *to, void *payload)
{
    const pl_marks_list *list = payload;
    sql_write(to, "DELETE FROM marks WHERE run_id = ?", SQL_WITH(SQL(to->key)));
    sql_write(to, "DELETE FROM losses WHERE run_id = ?", SQL_WITH(SQL(to->key)));
    sql_write(to, "DELETE FROM holders WHERE run_id = ?", SQL_WITH(SQL(to->key)));
    PL_EACH (m, *list) {
        int64_t stack = m - list->items;
        if (m->bytes)
            SQL_WRITE(to, "INSERT INTO marks VALUES (?, ?, ?, ?, ?)", SQL(stack), SQL(m->bytes),
                      SQL(m->lost_bytes), SQL(m->type));
        PL_EACH (loss, m->losses)
            SQL_WRITE(to,
                      "INSERT INTO losses VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
                      " SET bytes = bytes + excluded.bytes, blocks = blocks + excluded.blocks",
                      SQL(stack), SQL(loss->epoch), SQL(loss->bytes), SQL(loss->blocks));
        PL_EACH (h, m->holders)
            SQL_WRITE(to, "INSERT INTO holders VALUES (?, ?, ?, ?, ?, ?, ?, ?)", SQL(stack),
                      SQL(h - m->holders.items), SQL(pl_holder_kind_name(h->kind)), SQL(h->path),
                      SQL(h->variable), SQL(h->bytes),
                      number_if(h->referrer != PL_NONE, h->referrer));
    }
}

static void release_marks(void *payload)
{
    PL_AUTO pl_marks_list *list = payload;
    PL_EACH (marks, *list)
        pl_marks_clear(marks);
    free(list->items);
}

void store_record_marks(store_recorder *recorder, pl_marks_list *marks)
{
    store_record(recorder,
                 (store_run_job){ write_marks, release_marks, pl_copy(marks, sizeof *marks),
                                  marks->count * sizeof *marks->items });
    *marks = (pl_marks_list){ 0 };
}

static uint32_t number_below(sqlite3_stmt *row, int column, size_t count)
{
    uint64_t number = (uint64_t)sqlite3_column_int64(row, column);
    return sqlite3_column_type(row, column) == SQLITE_INTEGER && number < count ? (uint32_t)number
                                                                                : PL_NONE;
}

static void read_marks(sqlite3_stmt *row, void *context)
{
    pl_profile *profile = context;
    uint32_t stack = number_below(row, 0, profile->stacks.count);
    if (stack != PL_NONE)
        profile->stacks.items[stack].marks = (pl_marks){ .bytes = sqlite3_column_int64(row, 1),
                                                         .lost_bytes = sqlite3_column_int64(row, 2),
                                                         .type = sql_column_copy(row, 3) };
}

static void read_loss(sqlite3_stmt *row, void *context)
{
    pl_profile *profile = context;
    uint32_t stack = number_below(row, 0, profile->stacks.count),
             epoch = number_below(row, 1, profile->epochs.count);
    if (stack != PL_NONE && epoch != PL_NONE)
        PL_PUSH(profile->stacks.items[stack].marks.losses,
                (pl_loss){ epoch, sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3) });
}

static void read_holder(sqlite3_stmt *row, void *context)
{
    pl_profile *profile = context;
    uint32_t stack = number_below(row, 0, profile->stacks.count);
    if (stack != PL_NONE)
        PL_PUSH(profile->stacks.items[stack].marks.holders,
                (pl_holder){ pl_holder_kind_named(sql_column_text(row, 1)), sql_column_copy(row, 2),
                             sql_column_copy(row, 3), sqlite3_column_int64(row, 4),
                             number_below(row, 5, profile->stacks.count) });
}

bool store_load_marks(store *s, int64_t run_id, pl_profile *profile, pl_error *err)
{
    return sql_each(s, "SELECT stack, bytes, lost_bytes, type FROM marks WHERE run_id = ?",
                    SQL_WITH(SQL(run_id)), read_marks, profile, err) &&
           sql_each(s, "SELECT stack, epoch, bytes, blocks FROM losses WHERE run_id = ?",
                    SQL_WITH(SQL(run_id)), read_loss, profile, err) &&
           sql_each(
               s,
               "SELECT stack, kind, path, variable, bytes, referrer FROM holders WHERE run_id = ?"
               " ORDER BY stack, number",
               SQL_WITH(SQL(run_id)), read_holder, profile, err);
}
