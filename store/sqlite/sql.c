#include "store/sqlite/sql.h"

#include <math.h>
#include <string.h>

#include "store/sqlite/connection.h"

sql_value sql_integer(int64_t value)
{
    return (sql_value){ .type = SQL_INTEGER, .integer = value };
}

sql_value sql_real(double value)
{
    return (sql_value){ .type = SQL_REAL, .real = value };
}

sql_value sql_text(const char *value)
{
    return (sql_value){ .type = SQL_TEXT, .text = value };
}

static sqlite3_stmt *prepare(store *s, const char *sql)
{
    uint32_t number = pl_index_add(&s->statement_texts, &sql, sizeof sql);
    if (number == s->statements.count)
        PL_PUSH(s->statements, NULL);
    sqlite3_stmt **statement = &s->statements.items[number];
    if (!*statement)
        sqlite3_prepare_v3(s->db, sql, -1, SQLITE_PREPARE_PERSISTENT, statement, NULL);
    return *statement;
}

static int bind(sqlite3_stmt *statement, int position, const sql_value *value)
{
    if (value->type == SQL_INTEGER)
        return sqlite3_bind_int64(statement, position, value->integer);
    if (value->type == SQL_REAL)
        return sqlite3_bind_double(statement, position, value->real);
    return sqlite3_bind_text(statement, position, value->text, -1, SQLITE_STATIC);
}

bool sql_each(store *s, const char *sql, const sql_value *values, sql_row_reader *reader,
              void *context, pl_error *err)
{
    sqlite3_stmt *statement = prepare(s, sql);
    if (!statement)
        return store_fail(s, err);
    bool ok = true;
    for (int i = 0; ok && values && values[i].type != SQL_END; i++)
        ok = bind(statement, i + 1, &values[i]) == SQLITE_OK || store_fail(s, err);
    int result = SQLITE_DONE;
    while (ok && (result = sqlite3_step(statement)) == SQLITE_ROW)
        if (reader)
            reader(statement, context);
    ok = ok && (result == SQLITE_DONE || store_fail(s, err));
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return ok;
}

bool sql_run(store *s, const char *sql, const sql_value *values, pl_error *err)
{
    return sql_each(s, sql, values, NULL, NULL, err);
}

static void read_first_integer(sqlite3_stmt *row, void *context)
{
    int64_t **result = context;
    if (*result && sqlite3_column_type(row, 0) != SQLITE_NULL)
        **result = sqlite3_column_int64(row, 0);
    *result = NULL;
}

bool sql_get_integer(store *s, const char *sql, const sql_value *values, int64_t *result,
                     pl_error *err)
{
    return sql_each(s, sql, values, read_first_integer, &result, err);
}

void sql_write(sql_writes *to, const char *sql, const sql_value *values)
{
    if (to->s) {
        to->failed = to->failed || !sql_run(to->s, sql, values, to->err);
        return;
    }
    for (; values->type != SQL_END; values++) {
        PL_PUSH(to->kept, *values);
        PL_LAST(to->kept).text = pl_strdup(values->text);
        to->kept_bytes += sizeof *values + (values->text ? strlen(values->text) : 0);
    }
    PL_PUSH(to->kept, (sql_value){ SQL_END, .text = sql });
}

void sql_write_kept(sql_writes *to, void *kept)
{
    sql_value *first = ((sql_writes *)kept)->kept.items;
    PL_EACH (value, ((sql_writes *)kept)->kept)
        if (value->type == SQL_END) {
            first->integer = to->key;
            sql_write(to, value->text, first);
            first = value + 1;
        }
}

void sql_free_kept(void *kept)
{
    PL_EACH (value, ((sql_writes *)kept)->kept)
        if (value->type != SQL_END)
            free((char *)value->text);
    free(((sql_writes *)kept)->kept.items);
    free(kept);
}

char *sql_column_copy(sqlite3_stmt *row, int column)
{
    return pl_strdup((const char *)sqlite3_column_text(row, column));
}

const char *sql_column_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

double sql_column_real(sqlite3_stmt *row, int column)
{
    bool missing = sqlite3_column_type(row, column) == SQLITE_NULL;
    return missing ? NAN : sqlite3_column_double(row, column);
}

static bool transact(store *s, const char *begin, sql_work *work, void *context, pl_error *err)
{
    if (!sql_run(s, begin, NULL, err))
        return false;
    if (work(s, context, err) && sql_run(s, "COMMIT", NULL, err))
        return true;
    sqlite3_exec(s->db, "ROLLBACK", NULL, NULL, NULL); /* some failures have done it already */
    return false;
}

bool sql_transaction(store *s, sql_work *work, void *context, pl_error *err)
{
    return transact(s, "BEGIN IMMEDIATE", work, context, err);
}

bool sql_read_consistently(store *s, sql_work *work, void *context, pl_error *err)
{
    return transact(s, "BEGIN", work, context, err);
}
