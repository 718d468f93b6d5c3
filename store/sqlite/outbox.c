#include "store/sqlite/outbox.h"

#include <stdatomic.h>

#include "store/base/os/system.h"
#include "store/sqlite/connection.h"

/* An owner shows that it lives as a run does, under a number that no run will reach. */
#define FIRST_OWNER (INT64_C(1) << 60)

struct store_outbox {
    store_writer *writer;
    store *store; /* the writer's, once a job has run */
    int64_t owner;

    /* The writer's thread has these from store_outbox_adopt until adoption_over. */
    pl_strings receivers;
    double now;
    outbox_rows adopted;
    _Atomic bool adoption_over;
};

void outbox_rows_clear(outbox_rows *rows)
{
    PL_EACH (row, *rows) {
        free(row->message_id);
        free(row->receiver);
        free(row->body);
    }
    PL_CLEAR(*rows);
}

static void mark_owner_live(store *s, store_outbox *outbox)
{
    outbox->store = s;
    store_mark_live(s, outbox->owner, true);
}

store_outbox *store_outbox_open(store_writer *writer)
{
    store_outbox *outbox = PL_NEW(store_outbox);
    outbox->writer = writer;
    outbox->owner = FIRST_OWNER + (int64_t)(os_random() % FIRST_OWNER);
    return outbox;
}

static void release_outbox(void *payload)
{
    PL_AUTO store_outbox *outbox = payload;
    if (outbox->store)
        store_mark_live(outbox->store, outbox->owner, false);
    pl_strings_clear(&outbox->receivers);
    outbox_rows_clear(&outbox->adopted);
}

void store_outbox_close(store_outbox *outbox)
{
    store_writer_add(outbox->writer, (store_job){ NULL, release_outbox, outbox, 0 });
}

/* The key of its statements is the owner. */
typedef struct {
    sql_writes rows; /* first, for sql_free_kept */
    store_outbox *outbox;
} row_job;

static bool write_rows(store *s, void *payload, pl_error *err)
{
    row_job *job = payload;
    sql_writes *to = SQL_WRITES(s, job->outbox->owner, err);
    mark_owner_live(s, job->outbox);
    sql_write_kept(to, &job->rows);
    return !to->failed;
}

static void write_later(store_outbox *outbox, const char *sql, const sql_value *values)
{
    row_job *job = PL_NEW(row_job);
    job->outbox = outbox;
    sql_write(&job->rows, sql, values);
    store_writer_add(outbox->writer,
                     (store_job){ write_rows, sql_free_kept, job, job->rows.kept_bytes });
}

void store_outbox_add(store_outbox *outbox, const outbox_row *row)
{
    write_later(outbox,
                "INSERT OR IGNORE INTO outbox (owner, message_id, receiver, created_at, body)"
                " VALUES (?, ?, ?, ?, ?)",
                SQL_WITH(SQL(outbox->owner), SQL(row->message_id), SQL(row->receiver),
                         SQL(row->created_at), SQL(row->body)));
}

void store_outbox_note_failure(store_outbox *outbox, const char *message_id, const char *receiver,
                               const char *cause)
{
    write_later(outbox,
                "UPDATE outbox SET attempts = attempts + 1, last_error = ?2"
                " WHERE message_id = ? AND receiver = ?",
                SQL_WITH(SQL(outbox->owner), SQL(cause), SQL(message_id), SQL(receiver)));
}

void store_outbox_remove(store_outbox *outbox, const char *message_id, const char *receiver)
{
    write_later(outbox, "DELETE FROM outbox WHERE message_id = ?2 AND receiver = ?",
                SQL_WITH(SQL(outbox->owner), SQL(message_id), SQL(receiver)));
}

static void read_orphan(sqlite3_stmt *row, void *context)
{
    store_outbox *outbox = context;
    bool wanted = pl_strings_has(&outbox->receivers, sql_column_text(row, 1));
    if (wanted && !store_is_live(outbox->store, sqlite3_column_int64(row, 4)))
        PL_PUSH(outbox->adopted,
                (outbox_row){ sql_column_copy(row, 0), sql_column_copy(row, 1),
                              sql_column_copy(row, 2), sqlite3_column_double(row, 3) });
}

static bool write_adoption(store *s, void *payload, pl_error *err)
{
    store_outbox *outbox = payload;
    outbox_rows_clear(&outbox->adopted);
    mark_owner_live(s, outbox);
    bool ok = sql_run(s, "DELETE FROM outbox WHERE created_at < ?",
                      SQL_WITH(SQL(outbox->now - OUTBOX_KEEPS_S)), err) &&
              sql_each(s,
                       "SELECT message_id, receiver, body, created_at, owner FROM outbox"
                       " WHERE owner != ? ORDER BY rowid",
                       SQL_WITH(SQL(outbox->owner)), read_orphan, outbox, err);
    PL_EACH (row, outbox->adopted)
        ok = ok &&
             sql_run(s, "UPDATE outbox SET owner = ? WHERE message_id = ? AND receiver = ?",
                     SQL_WITH(SQL(outbox->owner), SQL(row->message_id), SQL(row->receiver)), err);
    return ok;
}

/* If the transaction was lost, the rows are not ours after all. */
static void settle_adoption(void *payload)
{
    store_outbox *outbox = payload;
    int64_t owner = 0;
    const outbox_row *row = outbox->adopted.items;
    if (row)
        sql_get_integer(
            outbox->store, "SELECT owner FROM outbox WHERE message_id = ? AND receiver = ?",
            SQL_WITH(SQL(row->message_id), SQL(row->receiver)), &owner, &(pl_error){ 0 });
    if (owner != outbox->owner)
        outbox_rows_clear(&outbox->adopted);
    outbox->adoption_over = true;
}

void store_outbox_adopt(store_outbox *outbox, const pl_strings *receivers, double now)
{
    pl_strings_clear(&outbox->receivers);
    outbox->receivers = pl_strings_copy(receivers);
    outbox->now = now;
    store_writer_add(outbox->writer, (store_job){ write_adoption, settle_adoption, outbox, 0 });
}

bool store_outbox_take_adopted(store_outbox *outbox, outbox_rows *rows)
{
    if (!atomic_exchange(&outbox->adoption_over, false))
        return false;
    *rows = outbox->adopted;
    outbox->adopted = (outbox_rows){ 0 };
    return true;
}
