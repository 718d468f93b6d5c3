/* Finds and loads stored runs. */
#include <string.h>

#include "store/sqlite/connection.h"

static void read_run(sqlite3_stmt *row, void *context)
{
    *(pl_run *)context = (pl_run){
        .id = sqlite3_column_int64(row, 0),
        .name = pl_strdup(sql_column_text(row, 1)),
        .kind = pl_run_kind_named(sql_column_text(row, 2)),
        .end = pl_end_named(sql_column_text(row, 3)),
        .end_detail = sql_column_copy(row, 4),
        .target_failed = sqlite3_column_int(row, 5),
        .started_at = sqlite3_column_double(row, 6),
        .duration_s = sqlite3_column_double(row, 7),
        .cycles = sqlite3_column_int64(row, 8),
        .planned_s = sqlite3_column_double(row, 9),
        .planned_cycles = sqlite3_column_int64(row, 10),
        .step_name = sql_column_copy(row, 11),
        .command = sql_column_copy(row, 12),
        .directory = sql_column_copy(row, 13),
        .revision = sql_column_copy(row, 21),
        .host = sql_column_copy(row, 14),
        .executable = sql_column_copy(row, 15),
        .probe = sql_column_copy(row, 16),
        .log_path = sql_column_copy(row, 17),
        .last_output = sql_column_copy(row, 18),
        .awaits_cycle = sqlite3_column_int(row, 19),
        .role = sql_column_copy(row, 20),
    };
}

static void explain_missing_end(const store *s, pl_run *run)
{
    PL_AUTO char *marker = store_failure_marker(s->path, run);
    bool failed = os_can_read(marker);
    run->end = failed ? PL_END_ERROR : PL_END_INTERRUPTED;
    if (failed)
        pl_replace(&run->end_detail, "the database could not be written");
}

bool store_load_run(store *s, int64_t id, pl_run *run, pl_error *err)
{
    /* Asked first: a run that ends between the two questions must not pass for interrupted. */
    bool live = store_is_live(s, id);
    *run = (pl_run){ 0 };
    if (!sql_each(s,
                  "SELECT id, name, kind, ending, end_detail, target_failed, started_at,"
                  " duration_s, cycles, planned_s, planned_cycles, step_name, command, directory,"
                  " host, executable, probe, log_path, last_output, awaits_cycle, role, revision"
                  " FROM runs WHERE id = ?",
                  SQL_WITH(SQL(id)), read_run, run, err))
        return false;
    if (!run->name)
        return pl_fail(err, "%s has no run %lld", s->path, (long long)id);
    if (run->end == PL_END_RUNNING && !live)
        explain_missing_end(s, run);
    return true;
}

bool store_find_run(store *s, const char *text, int64_t *id, pl_error *err)
{
    *id = 0;
    if (!sql_get_integer(s,
                         "SELECT id FROM runs WHERE id > 0 AND (?1 IS NULL OR id = ?1 OR name = ?1)"
                         " ORDER BY id IS ?1 DESC, id DESC LIMIT 1",
                         SQL_WITH(SQL(text)), id, err))
        return false;
    if (*id)
        return true;
    if (!text)
        return pl_fail(err, "%s has no runs yet", s->path);
    return pl_fail(err, "%s has no run '%s'; `plateau list` shows those that it has", s->path,
                   text);
}
