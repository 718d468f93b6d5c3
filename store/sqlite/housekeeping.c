#include "store/sqlite/housekeeping.h"

#include "store/base/os/system.h"
#include "store/sqlite/connection.h"
#include "store/sqlite/row_writes.h"

#define DAEMON_MARK 0 /* no run has this id */

/* Marked first: of two that start at once both may fail, but never will both go on. */
bool store_claim_for_daemon(store *s, pl_error *err)
{
    store_mark_live(s, DAEMON_MARK, true);
    return !store_is_live(s, DAEMON_MARK) ||
           pl_fail(err, "another daemon is using %s", store_path(s));
}

bool store_note_digest(store *s, double unix_s, pl_error *err)
{
    return sql_run(s, "REPLACE INTO chores VALUES ('digest', ?)", SQL_WITH(SQL(unix_s)), err);
}

bool store_load_digest_time(store *s, double *unix_s, pl_error *err)
{
    int64_t whole_s = 0;
    bool ok =
        sql_get_integer(s, "SELECT done_at FROM chores WHERE name = 'digest'", NULL, &whole_s, err);
    *unix_s = (double)whole_s;
    return ok;
}

bool store_find_old_run(store *s, double thin_before, double drop_before, int64_t *id,
                        pl_error *err)
{
    do {
        int64_t after = *id;
        *id = 0;
        if (!sql_get_integer(s,
                             "SELECT min(id) FROM runs LEFT JOIN retention ON run_id = id"
                             " WHERE id > ?1 AND kind != 'judge' AND stage IS NOT 'dropped' AND"
                             " started_at + duration_s < iif(stage IS NULL, max(?2, ?3), ?3)",
                             SQL_WITH(SQL(after), SQL(thin_before), SQL(drop_before)), id, err))
            return false;
    } while (*id && store_is_live(s, *id));
    return true;
}

static bool note_stage(store *s, int64_t run_id, const char *stage, pl_error *err)
{
    return sql_run(s, "REPLACE INTO retention VALUES (?, ?)", SQL_WITH(SQL(run_id), SQL(stage)),
                   err);
}

typedef bool series_work(store *s, int64_t run_id, int64_t series, pl_error *err);

/* A writer that waits for the file only polls now and then, so it is given as long as we took. */
static bool each_series(store *s, int64_t run_id, series_work *work, pl_error *err)
{
    int64_t last = -1;
    if (!sql_get_integer(s, "SELECT max(series) FROM changes WHERE run_id = ?",
                         SQL_WITH(SQL(run_id)), &last, err))
        return false;
    for (int64_t series = 0; series <= last; series++) {
        double began_s = os_time_s(OS_CLOCK_AWAKE);
        if (!work(s, run_id, series, err))
            return false;
        sqlite3_sleep((int)(1000 * (os_time_s(OS_CLOCK_AWAKE) - began_s)));
    }
    return true;
}

typedef struct {
    const pl_run *run;
    int64_t row, kept;
    const char *note;
} thinning;

static bool thin_samples(store *s, void *context, pl_error *err)
{
    const thinning *t = context;
    int64_t id = t->row, count = 0;
    double end_s = t->run->duration_s;
    if (!sql_get_integer(s, "SELECT count(*) FROM samples WHERE run_id = ?", SQL_WITH(SQL(id)),
                         &count, err))
        return false;
    if (count <= 2 * t->kept)
        return true;
    sql_writes *to = SQL_WRITES(s, id, err);
    store_insert_event(to, &(pl_event){ end_s, PL_EVENT_NOTE, (char *)t->note, NULL });
    return !to->failed && store_thin_samples(s, id, end_s, end_s / (double)t->kept, err);
}

/* Steps from a run's own row through those of its further roles, and then to 0. */
static bool next_row(store *s, int64_t run_id, int64_t *row, pl_error *err)
{
    int64_t before = *row;
    *row = 0;
    return sql_get_integer(s, "SELECT max(id) FROM runs WHERE part_of = ? AND id < ?",
                           SQL_WITH(SQL(run_id), SQL(before)), row, err);
}

bool store_thin_run(store *s, const pl_run *run, int64_t kept, const char *note, pl_error *err)
{
    for (int64_t row = run->id; row;)
        if (!sql_transaction(s, thin_samples, &(thinning){ run, row, kept, note }, err) ||
            !each_series(s, row, store_thin_changes, err) ||
            !sql_run(s, "DELETE FROM blocks WHERE run_id = ?", SQL_WITH(SQL(row)), err) ||
            !next_row(s, run->id, &row, err))
            return false;
    return note_stage(s, run->id, "thinned", err);
}

/* Without its series, a run is reported from its summary. */
static bool drop_details(store *s, void *context, pl_error *err)
{
#define DROP(table) "DELETE FROM " table " WHERE run_id = ?"
    static const char *const deletions[] = {
        DROP("series"),        DROP("samples"),  DROP("cycles"),    DROP("events"),
        DROP("journal"),       DROP("profiles"), DROP("modules"),   DROP("locations"),
        DROP("frames"),        DROP("stacks"),   DROP("snapshots"), DROP("stack_changes"),
        DROP("epochs"),        DROP("cohorts"),  DROP("heaps"),     DROP("blocks"),
        DROP("worker_growth"), DROP("marks"),    DROP("losses"),    DROP("holders"),
    };
    for (size_t i = 0; i < PL_COUNT(deletions); i++)
        if (!sql_run(s, deletions[i], SQL_WITH(SQL(*(int64_t *)context)), err))
            return false;
    return true;
}

static bool drop_changes(store *s, int64_t run_id, int64_t series, pl_error *err)
{
    return sql_run(s, "DELETE FROM changes WHERE run_id = ? AND series = ?",
                   SQL_WITH(SQL(run_id), SQL(series)), err);
}

bool store_drop_run(store *s, int64_t run_id, pl_error *err)
{
    for (int64_t row = run_id; row;)
        if (!sql_transaction(s, drop_details, &row, err) ||
            !each_series(s, row, drop_changes, err) || !next_row(s, run_id, &row, err))
            return false;
    return sql_run(s, "DELETE FROM runs WHERE part_of = ?", SQL_WITH(SQL(run_id)), err) &&
           note_stage(s, run_id, "dropped", err);
}
