#include "store/sqlite/journal.h"

#include <inttypes.h>
#include <string.h>

#include "store/sqlite/sql.h"

/* Past the first actions, a fast script would write rows only to delete them again. */
#define LATEST_WRITE_PERIOD_S 1.0

#define DRIVE_TEXTS(d)                                                                             \
    {                                                                                              \
        &(d)->script.path, &(d)->script.source, &(d)->ready, &(d)->send, &(d)->expect, &(d)->fail, \
            &(d)->cycle_command, &(d)->directory                                                   \
    }
#define DRIVE_LISTS(d)                                                          \
    {                                                                           \
        &(d)->command, &(d)->environment, &(d)->levels, &(d)->script.parameters \
    }
static const char *const list_names[] = { "command", "environment", "levels", "parameters" };

struct journal {
    store_recorder *recorder;
    int64_t added, written;
    double written_at_s;
    journal_entry *ring; /* of JOURNAL_LATEST_ACTIONS; holds those added but not written */
};

typedef struct {
    int64_t first_number;
    PL_LIST(journal_entry) entries;
} batch;

static void clear_entry(journal_entry *entry)
{
    free(entry->kind);
    free(entry->detail);
    *entry = (journal_entry){ 0 };
}

static void clear_drive(stored_drive *drive)
{
    char **texts[] = DRIVE_TEXTS(drive);
    pl_strings *lists[] = DRIVE_LISTS(drive);
    for (size_t i = 0; i < PL_COUNT(texts); i++)
        pl_replace(texts[i], NULL);
    for (size_t i = 0; i < PL_COUNT(lists); i++)
        pl_strings_clear(lists[i]);
}

static void release_drive(void *drive)
{
    clear_drive(drive);
    free(drive);
}

static bool write_drive(store *s, int64_t run_id, void *payload, pl_error *err)
{
    stored_drive *d = payload;
    bool ok = sql_run(s,
                      "INSERT INTO drives (run_id, script_path, script, ready, send, expect, fail,"
                      " cycle_command, directory, seed, hold_s, timeout_s, pty)"
                      " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                      SQL_WITH(SQL(run_id), SQL(d->script.path), SQL(d->script.source),
                               SQL(d->ready), SQL(d->send), SQL(d->expect), SQL(d->fail),
                               SQL(d->cycle_command), SQL(d->directory), SQL(d->script.seed),
                               SQL(d->hold_s), SQL(d->timeout_s), SQL(d->pty)),
                      err);
    pl_strings *lists[] = DRIVE_LISTS(d);
    for (size_t list = 0; list < PL_COUNT(lists); list++)
        for (size_t i = 0; ok && i < lists[list]->count; i++)
            ok = sql_run(
                s, "INSERT INTO drive_lists (run_id, list, position, item) VALUES (?, ?, ?, ?)",
                SQL_WITH(SQL(run_id), SQL(list_names[list]), SQL(i), SQL(lists[list]->items[i])),
                err);
    return ok;
}

journal *journal_begin(store_recorder *recorder, const stored_drive *drive)
{
    stored_drive *copy = pl_copy(drive, sizeof *drive);
    char **texts[] = DRIVE_TEXTS(copy);
    pl_strings *lists[] = DRIVE_LISTS(copy);
    for (size_t i = 0; i < PL_COUNT(texts); i++)
        *texts[i] = pl_strdup(*texts[i]);
    for (size_t i = 0; i < PL_COUNT(lists); i++)
        *lists[i] = pl_strings_copy(lists[i]);
    size_t size = sizeof *copy + (copy->script.source ? strlen(copy->script.source) : 0);
    store_record(recorder, (store_run_job){ write_drive, release_drive, copy, size });

    journal *j = PL_NEW(journal);
    j->recorder = recorder;
    return j;
}

static bool write_batch(store *s, int64_t run_id, void *payload, pl_error *err)
{
    const batch *b = payload;
    int64_t number = b->first_number;
    PL_EACH (e, b->entries) {
        if (!sql_run(s,
                     "INSERT INTO journal (run_id, n, time_s, cycle, kind, detail)"
                     " VALUES (?, ?, ?, ?, ?, ?)",
                     SQL_WITH(SQL(run_id), SQL(number), SQL(e->time_s), SQL(e->cycle), SQL(e->kind),
                              SQL(e->detail)),
                     err))
            return false;
        number++;
    }
    int64_t oldest_kept = number - JOURNAL_LATEST_ACTIONS;
    return oldest_kept <= JOURNAL_FIRST_ACTIONS ||
           sql_run(s, "DELETE FROM journal WHERE run_id = ? AND n > ? AND n < ?",
                   SQL_WITH(SQL(run_id), SQL(JOURNAL_FIRST_ACTIONS), SQL(oldest_kept)), err);
}

static void release_batch(void *payload)
{
    batch *b = payload;
    PL_EACH (entry, b->entries)
        clear_entry(entry);
    PL_CLEAR(b->entries);
    free(b);
}

/* Where the action that has this many before it waits to be written. */
static journal_entry *slot(const journal *j, int64_t before)
{
    return &j->ring[(before - j->written) % JOURNAL_LATEST_ACTIONS];
}

static void write_waiting(journal *j)
{
    int64_t skipped = j->written;
    if (j->added - skipped > JOURNAL_LATEST_ACTIONS)
        skipped = j->added - JOURNAL_LATEST_ACTIONS;
    batch *b = PL_NEW(batch);
    b->first_number = skipped + 1;
    size_t size = sizeof *b;
    for (int64_t before = skipped; before < j->added; before++) {
        journal_entry *entry = slot(j, before);
        size += sizeof *entry + strlen(entry->kind) + strlen(entry->detail);
        PL_PUSH(b->entries, *entry);
        *entry = (journal_entry){ 0 };
    }
    j->written = j->added;
    store_record(j->recorder, (store_run_job){ write_batch, release_batch, b, size });
}

void journal_add(journal *j, double time_s, const pl_action *action)
{
    if (!j->ring)
        j->ring = pl_alloc(JOURNAL_LATEST_ACTIONS, sizeof *j->ring);
    journal_entry *entry = slot(j, j->added++);
    clear_entry(entry);
    *entry = (journal_entry){ time_s, action->cycle, pl_strdup(action->kind),
                              pl_strdup(action->detail) };
    if (j->added <= JOURNAL_FIRST_ACTIONS || time_s - j->written_at_s >= LATEST_WRITE_PERIOD_S) {
        j->written_at_s = time_s;
        write_waiting(j);
    }
}

void journal_close(journal *j)
{
    if (!j)
        return;
    if (j->added > j->written)
        write_waiting(j);
    free(j->ring);
    free(j);
}

static bool read_drive(sqlite3_stmt *row, void *context, pl_error *err)
{
    (void)err;
    stored_replay *replay = context;
    stored_drive *d = &replay->drive;
    char **texts[] = DRIVE_TEXTS(d);
    int column = 0;
    for (size_t i = 0; i < PL_COUNT(texts); i++)
        *texts[i] = sql_column_copy(row, column++);
    d->script.seed = sqlite3_column_int64(row, column++);
    d->hold_s = sql_column_real(row, column++);
    d->timeout_s = sql_column_real(row, column++);
    d->pty = sqlite3_column_int(row, column++);
    replay->duration_s = sql_column_real(row, column++);
    replay->cycles = sqlite3_column_int64(row, column);
    return true;
}

static bool read_item(sqlite3_stmt *row, void *list, pl_error *err)
{
    (void)err;
    pl_strings_add(list, sql_column_text(row, 0));
    return true;
}

static bool read_action(sqlite3_stmt *row, void *context, pl_error *err)
{
    (void)err;
    stored_replay *replay = context;
    PL_PUSH(replay->first_actions,
            (journal_entry){ sql_column_real(row, 0), sqlite3_column_int(row, 1),
                             sql_column_copy(row, 2), sql_column_copy(row, 3) });
    return true;
}

bool store_load_replay(store *s, int64_t run_id, stored_replay *replay, pl_error *err)
{
    bool ok = sql_each(s,
                       "SELECT script_path, script, ready, send, expect, fail, cycle_command,"
                       " drives.directory, seed, hold_s, timeout_s, pty, duration_s,"
                       " max(cycles, coalesce((SELECT max(cycle) FROM journal WHERE run_id = ?1"
                       "   AND ending NOT IN ('completed', 'stopped')), 0))"
                       " FROM drives JOIN runs ON id = run_id WHERE id = ?1",
                       SQL_WITH(SQL(run_id)), read_drive, replay, err);
    if (ok && !replay->drive.timeout_s)
        return pl_fail(err, "%s has no run %" PRId64 " that can be replayed", store_path(s),
                       run_id);
    pl_strings *lists[] = DRIVE_LISTS(&replay->drive);
    for (size_t i = 0; ok && i < PL_COUNT(lists); i++)
        ok = sql_each(
            s, "SELECT item FROM drive_lists WHERE run_id = ? AND list = ? ORDER BY position",
            SQL_WITH(SQL(run_id), SQL(list_names[i])), read_item, lists[i], err);
    return ok &&
           sql_each(s,
                    "SELECT time_s, cycle, kind, detail FROM journal"
                    " WHERE run_id = ? AND n <= ? ORDER BY n",
                    SQL_WITH(SQL(run_id), SQL(JOURNAL_FIRST_ACTIONS)), read_action, replay, err);
}

void stored_replay_clear(stored_replay *replay)
{
    clear_drive(&replay->drive);
    PL_EACH (entry, replay->first_actions)
        clear_entry(entry);
    PL_CLEAR(replay->first_actions);
}
