#include "store/sqlite/journal.h"

#include <inttypes.h>

#include "store/sqlite/row_writes.h"

/* Past the first actions, a fast script would write rows only to delete them again. */
#define LATEST_WRITE_PERIOD_S 1.0

static const char *const list_names[] = { "command", "levels", "environment", "parameters" };

struct journal {
    store_recorder *recorder;
    int64_t added, written;
    double written_at_s;
    journal_entry *ring; /* of JOURNAL_LATEST_ACTIONS; holds those added but not written */
};

static void clear_entry(journal_entry *entry)
{
    free(entry->kind);
    free(entry->detail);
    *entry = (journal_entry){ 0 };
}

journal *journal_begin(store_recorder *recorder, const pl_workload *w)
{
    sql_writes rows = { 0 };
    SQL_WRITE(&rows,
              "INSERT INTO drives (run_id, script_path, script, ready, send, expect, fail,"
              " cycle_command, directory, key, display, seed, hold_s, timeout_s, pty)"
              " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
              SQL(w->script_path), SQL(w->script_source), SQL(w->ready), SQL(w->send),
              SQL(w->expect), SQL(w->fail), SQL(w->cycle_command), SQL(w->directory), SQL(w->key),
              SQL(w->display), SQL(w->seed), SQL(w->hold_s), SQL(w->timeout_s),
              SQL(w->pty == PL_ON));
    const pl_strings *lists[] = PL_WORKLOAD_LISTS(w);
    for (size_t list = 0; list < PL_COUNT(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            SQL_WRITE(&rows,
                      "INSERT INTO drive_lists (run_id, list, position, item) VALUES (?, ?, ?, ?)",
                      SQL(list_names[list]), SQL(i), SQL(lists[list]->items[i]));
    store_record_kept(recorder, &rows);
    journal *j = PL_NEW(journal);
    j->recorder = recorder;
    return j;
}

/* Where the action that has this many before it waits to be written. */
static journal_entry *slot(const journal *j, int64_t before)
{
    return &j->ring[(before - j->written) % JOURNAL_LATEST_ACTIONS];
}

static void write_waiting(journal *j)
{
    sql_writes rows = { 0 };
    int64_t oldest_kept = j->added + 1 - JOURNAL_LATEST_ACTIONS;
    for (int64_t number = PL_MAX(j->written + 1, oldest_kept); number <= j->added; number++) {
        journal_entry *e = slot(j, number - 1);
        SQL_WRITE(&rows,
                  "INSERT INTO journal (run_id, n, time_s, cycle, kind, detail)"
                  " VALUES (?, ?, ?, ?, ?, ?)",
                  SQL(number), SQL(e->time_s), SQL(e->cycle), SQL(e->kind), SQL(e->detail));
        clear_entry(e);
    }
    if (oldest_kept > JOURNAL_FIRST_ACTIONS)
        SQL_WRITE(&rows, "DELETE FROM journal WHERE run_id = ? AND n > ? AND n < ?",
                  SQL(JOURNAL_FIRST_ACTIONS), SQL(oldest_kept));
    j->written = j->added;
    store_record_kept(j->recorder, &rows);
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

static void read_workload(sqlite3_stmt *row, void *context)
{
    stored_replay *replay = context;
    pl_workload *w = &replay->workload;
    char **texts[] = PL_WORKLOAD_TEXTS(w);
    int column = 0;
    for (size_t i = 0; i < PL_COUNT(texts); i++)
        *texts[i] = sql_column_copy(row, column++);
    w->seed = sqlite3_column_int64(row, column++);
    w->hold_s = sql_column_real(row, column++);
    w->timeout_s = sql_column_real(row, column++);
    w->pty = sqlite3_column_int(row, column++) ? PL_ON : PL_OFF;
    replay->name = sql_column_copy(row, column++);
    replay->duration_s = sql_column_real(row, column++);
    replay->cycles = sqlite3_column_int64(row, column);
}

static void read_item(sqlite3_stmt *row, void *list)
{
    pl_strings_add(list, sql_column_text(row, 0));
}

static void read_action(sqlite3_stmt *row, void *context)
{
    stored_replay *replay = context;
    PL_PUSH(replay->first_actions,
            (journal_entry){ sql_column_real(row, 0), sqlite3_column_int(row, 1),
                             sql_column_copy(row, 2), sql_column_copy(row, 3) });
}

bool store_load_replay(store *s, int64_t run_id, stored_replay *replay, pl_error *err)
{
    bool ok =
        sql_each(s,
                 "SELECT script_path, script, ready, send, expect, fail, cycle_command,"
                 " drives.directory, key, display, seed, hold_s, timeout_s, pty, name, duration_s,"
                 " max(cycles, coalesce((SELECT max(cycle) FROM journal WHERE run_id = ?1"
                 "   AND ending NOT IN ('completed', 'stopped')), 0))"
                 " FROM drives JOIN runs ON id = run_id WHERE id = ?1",
                 SQL_WITH(SQL(run_id)), read_workload, replay, err);
    if (ok && !replay->workload.timeout_s)
        return pl_fail(err, "%s has no run %" PRId64 " that can be replayed", store_path(s),
                       run_id);
    pl_strings *lists[] = PL_WORKLOAD_LISTS(&replay->workload);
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
    pl_workload_clear(&replay->workload);
    pl_replace(&replay->name, NULL);
    PL_EACH (entry, replay->first_actions)
        clear_entry(entry);
    PL_CLEAR(replay->first_actions);
}
