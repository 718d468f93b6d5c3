/* The store's own way of running SQL. For files in store/ only. */
#pragma once

#include <sqlite3.h>

#include "store/sqlite/store.h"

/* A parameter. SQL() picks the type from the C value; a NULL string or a NAN is SQL's NULL. */
typedef struct {
    enum { SQL_END, SQL_INTEGER, SQL_REAL, SQL_TEXT } type;
    int64_t integer;
    double real;
    const char *text; /* borrowed until the statement is done */
} sql_value;

sql_value sql_integer(int64_t value);
sql_value sql_real(double value);
sql_value sql_text(const char *value);
#define SQL(value) \
    _Generic((value), double: sql_real, char *: sql_text, const char *: sql_text, \
             default: sql_integer)(value)
/* sql_run(s, "DELETE FROM t WHERE id = ?", SQL_WITH(SQL(id)), err) */
#define SQL_WITH(...) ((const sql_value[]){ __VA_ARGS__, { .type = SQL_END } })

typedef void sql_row_reader(sqlite3_stmt *row, void *context);

/* Statements are kept prepared, by the address of their text, so that must be a constant.
 * values may be NULL. A locked file gives err->code EBUSY, a full disk ENOSPC. */
bool sql_run(store *s, const char *sql, const sql_value *values, pl_error *err);
bool sql_each(store *s, const char *sql, const sql_value *values, sql_row_reader *reader,
              void *context, pl_error *err);
/* The first column of the first row; *result is left alone if there is none or it is NULL. */
bool sql_get_integer(store *s, const char *sql, const sql_value *values, int64_t *result,
                     pl_error *err);

/* A sequence of statements that each take `key`, such as a run's id, as their first parameter. With
 * a store they run at once, up to the first failure. When zeroed, it keeps copies for later. */
typedef struct {
    store *s;
    int64_t key;
    pl_error *err;
    bool failed;
    PL_LIST(sql_value) kept; /* each statement's values, then an SQL_END with its text */
    size_t kept_bytes;
} sql_writes;

#define SQL_WRITES(store, id, error) (&(sql_writes){ .s = (store), .key = (id), .err = (error) })
#define SQL_WRITE(to, sql, ...) sql_write(to, sql, SQL_WITH(SQL((to)->key), __VA_ARGS__))
void sql_write(sql_writes *to, const char *sql, const sql_value *values);
/* For a copy on the heap of what was kept. */
void sql_write_kept(sql_writes *to, void *kept);
void sql_free_kept(void *kept);

char *sql_column_copy(sqlite3_stmt *row, int column);       /* NULL stays NULL */
const char *sql_column_text(sqlite3_stmt *row, int column); /* NULL gives "" */
double sql_column_real(sqlite3_stmt *row, int column);      /* NULL gives NAN */

/* Runs work in one write transaction, which is rolled back if it fails. */
typedef bool sql_work(store *s, void *context, pl_error *err);
bool sql_transaction(store *s, sql_work *work, void *context, pl_error *err);
/* Runs work on the file as it is at one moment, without holding up its writers. */
bool sql_read_consistently(store *s, sql_work *work, void *context, pl_error *err);
