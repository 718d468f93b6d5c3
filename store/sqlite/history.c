#include "store/sqlite/history.h"

#include "store/sqlite/sql.h"

static bool replace_summary(store *s, void *context, pl_error *err)
{
    const run_summary *summary = context;
    sql_writes *to = SQL_WRITES(s, summary->run.id, err);
    sql_write(to, "DELETE FROM summaries WHERE run_id = ?", SQL_WITH(SQL(to->key)));
    SQL_WRITE(to, "INSERT INTO summaries VALUES (?,?,?,?,?,?,?)",
              SQL(pl_verdict_name(summary->verdict)), SQL(summary->valid),
              SQL(summary->over_budget), SQL(summary->exit_status), SQL(summary->headline),
              SQL(summary->levels));
    PL_EACH (f, summary->findings)
        SQL_WRITE(to,
                  "INSERT INTO summary_findings"
                  " VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                  SQL(f - summary->findings.items), SQL(f->id), SQL(f->heap), SQL(f->function),
                  SQL(f->module), SQL(pl_unit_name(f->unit)), SQL(pl_verdict_name(f->verdict)),
                  SQL(f->excused), SQL(f->rate_per_hour), SQL(f->rate_low), SQL(f->rate_high),
                  SQL(f->rate_per_cycle), SQL(f->ceiling), SQL(f->last), SQL(f->hidden_per_hour),
                  SQL(f->onset_s), SQL(f->level), SQL(f->role), SQL(f->paths), SQL(f->callers),
                  SQL(f->source), SQL(f->explained));
    return !to->failed;
}

bool store_save_summary(store *s, const run_summary *summary, pl_error *err)
{
    return sql_transaction(s, replace_summary, (void *)summary, err);
}

static void read_summary(sqlite3_stmt *row, void *context)
{
    run_summary *summary = context;
    summary->verdict = pl_verdict_named(sql_column_text(row, 0));
    summary->valid = sqlite3_column_int(row, 1);
    summary->over_budget = sqlite3_column_int(row, 2);
    summary->exit_status = sqlite3_column_int(row, 3);
    summary->headline = pl_strdup(sql_column_text(row, 4));
    summary->levels = sql_column_copy(row, 5);
}

static void read_finding(sqlite3_stmt *row, void *context)
{
    run_summary *summary = context;
    PL_PUSH(summary->findings, (summary_finding){
                                   .id = pl_strdup(sql_column_text(row, 0)),
                                   .heap = sql_column_copy(row, 1),
                                   .function = sql_column_copy(row, 2),
                                   .module = sql_column_copy(row, 3),
                                   .unit = pl_unit_named(sql_column_text(row, 4)),
                                   .verdict = pl_verdict_named(sql_column_text(row, 5)),
                                   .excused = sqlite3_column_int(row, 6),
                                   .rate_per_hour = sql_column_real(row, 7),
                                   .rate_low = sql_column_real(row, 8),
                                   .rate_high = sql_column_real(row, 9),
                                   .rate_per_cycle = sql_column_real(row, 10),
                                   .ceiling = sql_column_real(row, 11),
                                   .last = sql_column_real(row, 12),
                                   .hidden_per_hour = sql_column_real(row, 13),
                                   .onset_s = sql_column_real(row, 14),
                                   .level = sql_column_copy(row, 15),
                                   .role = sql_column_copy(row, 16),
                                   .paths = sql_column_copy(row, 17),
                                   .callers = sql_column_copy(row, 18),
                                   .source = sql_column_copy(row, 19),
                                   .explained = sqlite3_column_int(row, 20),
                               });
}

bool store_load_summary(store *s, int64_t run_id, run_summary *summary, pl_error *err)
{
    *summary = (run_summary){ 0 };
    bool ok = store_load_run(s, run_id, &summary->run, err) &&
              sql_each(s,
                       "SELECT verdict, valid, over_budget, exit_status, headline, levels"
                       " FROM summaries WHERE run_id = ?",
                       SQL_WITH(SQL(run_id)), read_summary, summary, err) &&
              (!summary->headline ||
               sql_each(s,
                        "SELECT id, heap, function, module, unit, verdict, excused, rate_per_hour,"
                        " rate_low, rate_high, rate_per_cycle, ceiling, last, hidden_per_hour,"
                        " onset_s, level, role, paths, callers, source, explained"
                        " FROM summary_findings WHERE run_id = ? ORDER BY position",
                        SQL_WITH(SQL(run_id)), read_finding, summary, err));
    if (!ok)
        run_summary_clear(summary);
    return ok;
}

typedef PL_LIST(int64_t) run_ids;

static void read_id(sqlite3_stmt *row, void *context)
{
    PL_PUSH(*(run_ids *)context, sqlite3_column_int64(row, 0));
}

bool store_list_summaries(store *s, const summary_filter *filter, run_summaries *summaries,
                          pl_error *err)
{
    PL_AUTO run_ids newest_first = { 0 };
    bool ok = sql_each(
        s,
        "SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY name ORDER BY id DESC) AS age"
        " FROM runs WHERE id > 0 AND (?1 IS NULL OR name = ?1) AND (?2 = 0 OR id < ?2)"
        " AND (?3 = 0 OR started_at + duration_s >= ?3)) LEFT JOIN summaries ON run_id = id"
        " WHERE NOT ?5 OR age <= 30 OR valid IS NOT 0 OR verdict = 'leak' ORDER BY id DESC LIMIT "
        "?4",
        SQL_WITH(SQL(filter->name), SQL(filter->before_id), SQL(filter->active_since),
                 SQL(filter->latest ? filter->latest : INT64_MAX), SQL(filter->few_broken)),
        read_id, &newest_first, err);
    for (size_t i = newest_first.count; ok && i-- > 0;) {
        run_summary summary;
        ok = store_load_summary(s, newest_first.items[i], &summary, err);
        if (ok)
            PL_PUSH(*summaries, summary);
    }
    return ok;
}

static void read_point(sqlite3_stmt *row, void *context)
{
    if (sqlite3_column_type(row, 1) != SQLITE_NULL)
        PL_PUSH(*(pl_readings *)context,
                (pl_reading){ sqlite3_column_double(row, 0), sqlite3_column_double(row, 1),
                              PL_NO_CYCLE, false });
}

bool store_load_outline(store *s, int64_t run_id, const summary_finding *series,
                        pl_readings *readings, pl_error *err)
{
    enum { STEPS = 120 };
    return sql_each(
        s,
        "WITH RECURSIVE step(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM step WHERE i < ?4),"
        " own AS MATERIALIZED (SELECT run_id AS run, number,"
        "  (SELECT min(n) FROM samples WHERE run_id = series.run_id) AS low,"
        "  (SELECT max(n) FROM samples WHERE run_id = series.run_id) AS high FROM series"
        "  WHERE name = ?3 AND run_id IN (SELECT id FROM runs WHERE (id = ?1 OR part_of = ?1)"
        "   AND (?2 IS NULL OR role = ?2)) LIMIT 1),"
        " point AS (SELECT DISTINCT run, number, (SELECT min(n) FROM samples"
        "  WHERE run_id = run AND n >= low + (high - low) * i / ?4) AS at FROM own, step)"
        " SELECT time_s, (SELECT value FROM changes WHERE run_id = run AND series = number"
        "  AND n <= at ORDER BY n DESC LIMIT 1)"
        " FROM point CROSS JOIN samples ON run_id = run AND n = at ORDER BY at",
        SQL_WITH(SQL(run_id), SQL(series->role), SQL(series->id), SQL(STEPS)), read_point, readings,
        err);
}

void run_summary_clear(run_summary *summary)
{
    PL_EACH (finding, summary->findings) {
        free(finding->id);
        free(finding->heap);
        free(finding->function);
        free(finding->module);
        free(finding->level);
        free(finding->role);
        free(finding->paths);
        free(finding->callers);
        free(finding->source);
    }
    free(summary->findings.items);
    free(summary->headline);
    free(summary->levels);
    pl_run_clear(&summary->run);
    *summary = (run_summary){ 0 };
}

void run_summaries_clear(run_summaries *summaries)
{
    PL_EACH (summary, *summaries)
        run_summary_clear(summary);
    PL_CLEAR(*summaries);
}
