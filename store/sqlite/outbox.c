#include "store/sqlite/outbox.h"

#include <stdatomic.h>
#include <string.h>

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

typedef struct {
    store_outbox *outbox;
    outbox_row row;
    char *cause;
} row_job;

static void clear_row(outbox_row *row)
{
    free(row->message_id);
    free(row->receiver);
    free(row->body);
}

void outbox_rows_clear(outbox_rows *rows)
{
    PL_EACH (row, *rows)
        clear_row(row);
    PL_CLEAR(*rows);
}

static bool mark_owner_live(store *s, void *payload, pl_error *err)
{
    (void)err;
    store_outbox *outbox = payload;
    outbox->store = s;
    store_mark_live(s, outbox->owner, true);
    return true;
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
    store_outbox *outbox = payload;
    if (outbox->store)
        store_mark_live(outbox->store, outbox->owner, false);
    pl_strings_clear(&outbox->receivers);
    outbox_rows_clear(&outbox->adopted);
    free(outbox);
}

void store_outbox_close(store_outbox *outbox)
{
    store_writer_add(outbox->writer, (store_job){ mark_owner_live, release_outbox, outbox, 0 });
}

static void release_row_job(void *payload)
{
    row_job *job = payload;
    clear_row(&job->row);
    free(job->cause);
    free(job);
}

static row_job *new_row_job(store_outbox *outbox, const char *message_id, const char *receiver)
{
    row_job *job = PL_NEW(row_job);
    job->outbox = outbox;
    job->row.message_id = pl_strdup(message_id);
    job->row.receiver = pl_strdup(receiver);
    return job;
}

static bool write_row(store *s, void *payload, pl_error *err)
{
    row_job *job = payload;
    const outbox_row *row = &job->row;
    return mark_owner_live(s, job->outbox, err) &&
           sql_run(s,
                   "INSERT OR IGNORE INTO outbox (message_id, receiver, owner, created_at, body)"
                   " VALUES (?, ?, ?, ?, ?)",
                   SQL_WITH(SQL(row->message_id), SQL(row->receiver), SQL(job->outbox->owner),
                            SQL(row->created_at), SQL(row->body)),
                   err);
}

void store_outbox_add(store_outbox *outbox, const outbox_row *row)
{
    row_job *job = new_row_job(outbox, row->message_id, row->receiver);
    job->row.body = pl_strdup(row->body);
    job->row.created_at = row->created_at;
    store_writer_add(outbox->writer,
                     (store_job){ write_row, release_row_job, job, strlen(row->body) });
}

static bool write_failure(store *s, void *payload, pl_error *err)
{
    row_job *job = payload;
    return sql_run(s,
                   "UPDATE outbox SET attempts = attempts + 1, last_error = ?"
                   " WHERE message_id = ? AND receiver = ?",
                   SQL_WITH(SQL(job->cause), SQL(job->row.message_id), SQL(job->row.receiver)),
                   err);
}

void store_outbox_note_failure(store_outbox *outbox, const char *message_id, const char *receiver,
                               const char *cause)
{
    row_job *job = new_row_job(outbox, message_id, receiver);
    job->cause = pl_strdup(cause);
    store_writer_add(outbox->writer,
                     (store_job){ write_failure, release_row_job, job, sizeof *job });
}

static bool write_removal(store *s, void *payload, pl_error *err)
{
    row_job *job = payload;
    return sql_run(s, "DELETE FROM outbox WHERE message_id = ? AND receiver = ?",
                   SQL_WITH(SQL(job->row.message_id), SQL(job->row.receiver)), err);
}

void store_outbox_remove(store_outbox *outbox, const char *message_id, const char *receiver)
{
    row_job *job = new_row_job(outbox, message_id, receiver);
    store_writer_add(outbox->writer,
                     (store_job){ write_removal, release_row_job, job, sizeof *job });
}

static bool read_orphan(sqlite3_stmt *row, void *context, pl_error *err)
{
    (void)err;
    store_outbox *outbox = context;
    bool wanted = pl_strings_has(&outbox->receivers, sql_column_text(row, 1));
    if (wanted && !store_is_live(outbox->store, sqlite3_column_int64(row, 4)))
        PL_PUSH(outbox->adopted,
                (outbox_row){ sql_column_copy(row, 0), sql_column_copy(row, 1),
                              sql_column_copy(row, 2), sqlite3_column_double(row, 3) });
    return true;
}

static bool write_adoption(store *s, void *payload, pl_error *err)
{
    store_outbox *outbox = payload;
    outbox_rows_clear(&outbox->adopted);
    bool ok = mark_owner_live(s, outbox, err) &&
              sql_run(s, "DELETE FROM outbox WHERE created_at < ?",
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
