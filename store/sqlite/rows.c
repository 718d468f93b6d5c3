#include "store/sqlite/rows.h"

#include <math.h>

bool store_update_run(store *s, int64_t run_id, const pl_run *run, pl_error *err)
{
    return sql_run(
        s,
        "UPDATE runs SET name = ?, ending = ?, end_detail = ?, target_failed = ?, duration_s = ?,"
        " cycles = ?, planned_s = ?, planned_cycles = ?, step_name = ?, command = ?, directory = ?,"
        " host = ?, executable = ?, probe = ?, log_path = ?, last_output = ?,"
        " awaits_cycle = ? WHERE id = ?",
        SQL_WITH(SQL(run->name), SQL(pl_end_name(run->end)), SQL(run->end_detail),
                 SQL(run->target_failed), SQL(run->duration_s), SQL(run->cycles),
                 SQL(run->planned_s), SQL(run->planned_cycles), SQL(run->step_name),
                 SQL(run->command), SQL(run->directory), SQL(run->host), SQL(run->executable),
                 SQL(run->probe), SQL(run->log_path), SQL(run->last_output), SQL(run->awaits_cycle),
                 SQL(run_id)),
        err);
}

bool store_insert_bound(store *s, int64_t run_id, const char *kind, const pl_bound *bound,
                        pl_error *err)
{
    return sql_run(s, "INSERT OR REPLACE INTO bounds VALUES (?, ?, ?, ?)",
                   SQL_WITH(SQL(run_id), SQL(kind), SQL(bound->series), SQL(bound->value)), err);
}

static bool insert_criteria(store *s, int64_t run_id, const pl_criteria *criteria, pl_error *err)
{
    PL_EACH (budget, criteria->budgets)
        if (!store_insert_bound(s, run_id, "budget", budget, err))
            return false;
    PL_EACH (ceiling, criteria->ceilings)
        if (!store_insert_bound(s, run_id, "ceiling", ceiling, err))
            return false;
    return sql_run(s, "INSERT INTO criteria VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                   SQL_WITH(SQL(run_id), SQL(criteria->min_growth_bytes),
                            SQL(criteria->tolerate.amount), SQL(criteria->tolerate.per_cycle),
                            SQL(criteria->alert_after_s), SQL(criteria->window_s),
                            SQL(criteria->budgets_only_warn), SQL(criteria->suppressions)),
                   err);
}

bool store_insert_run(store *s, pl_run *run, const pl_criteria *criteria, pl_error *err)
{
    return sql_run(s,
                   "INSERT INTO runs (kind, started_at, name, ending, target_failed, duration_s,"
                   " cycles, planned_s, planned_cycles) VALUES (?, ?, '', '', 0, 0, 0, 0, 0)",
                   SQL_WITH(SQL(pl_run_kind_name(run->kind)), SQL(run->started_at)), err) &&
           sql_get_integer(s, "SELECT last_insert_rowid()", NULL, &run->id, err) &&
           store_update_run(s, run->id, run, err) && insert_criteria(s, run->id, criteria, err);
}

bool store_insert_series(store *s, int64_t run_id, uint32_t number, const pl_series *series,
                         pl_error *err)
{
    return sql_run(s, "INSERT INTO series VALUES (?, ?, ?, ?, ?, ?, nullif(?, 0), ?)",
                   SQL_WITH(SQL(run_id), SQL(number), SQL(series->name),
                            SQL(pl_unit_name(series->unit)), SQL(series->decides),
                            SQL(series->exact), SQL(series->limit), SQL(series->limit_name)),
                   err);
}

bool store_insert_sample(store *s, int64_t run_id, int64_t n, const pl_reading *moment,
                         pl_error *err)
{
    double cycle = moment->cycle == PL_NO_CYCLE ? NAN : (double)moment->cycle;
    return sql_run(
        s, "INSERT INTO samples VALUES (?, ?, ?, ?, ?)",
        SQL_WITH(SQL(run_id), SQL(n), SQL(moment->time_s), SQL(cycle), SQL(moment->ends_cycle)),
        err);
}

bool store_insert_change(store *s, int64_t run_id, uint32_t series, int64_t n, double value,
                         pl_error *err)
{
    return sql_run(s, "INSERT INTO changes VALUES (?, ?, ?, ?)",
                   SQL_WITH(SQL(run_id), SQL(series), SQL(n), SQL(value)), err);
}

bool store_insert_cycle(store *s, int64_t run_id, const pl_cycle *cycle, const char *level,
                        pl_error *err)
{
    return sql_run(s, "INSERT OR REPLACE INTO cycles VALUES (?, ?, ?, ?, ?)",
                   SQL_WITH(SQL(run_id), SQL(cycle->number), SQL(level), SQL(cycle->start_s),
                            SQL(cycle->end_s)),
                   err);
}

bool store_insert_event(store *s, int64_t run_id, const pl_event *event, pl_error *err)
{
    return sql_run(s, "INSERT INTO events VALUES (?, ?, ?, ?)",
                   SQL_WITH(SQL(run_id), SQL(event->time_s), SQL(pl_event_kind_name(event->kind)),
                            SQL(event->text)),
                   err);
}

bool store_insert_alert(store *s, int64_t run_id, const pl_alert *alert, pl_error *err)
{
    return sql_run(s, "INSERT INTO alerts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   SQL_WITH(SQL(run_id), SQL(alert->time_s), SQL(pl_alert_kind_name(alert->kind)),
                            SQL(pl_alert_state_name(alert->firing)), SQL(alert->series),
                            SQL(alert->message), SQL(alert->suspect), SQL(alert->rate_per_hour),
                            SQL(alert->time_to_limit_s)),
                   err);
}

bool store_thin_samples(store *s, int64_t run_id, double before_s, double spacing_s, pl_error *err)
{
    static const char drop_samples[] =
        "DELETE FROM samples WHERE run_id = ?1 AND time_s < ?2 AND n NOT IN ("
        " SELECT coalesce(min(CASE WHEN ends_cycle THEN n END), min(n)) FROM samples"
        " WHERE run_id = ?1 AND time_s < ?2 GROUP BY CAST(time_s / ?3 AS INTEGER))";
    static const char drop_cycles[] =
        "DELETE FROM cycles WHERE run_id = ?1 AND end_s < ?2 AND number NOT IN ("
        " SELECT cycle FROM samples WHERE run_id = ?1 AND cycle IS NOT NULL)";
    return sql_run(s, drop_samples, SQL_WITH(SQL(run_id), SQL(before_s), SQL(spacing_s)), err) &&
           sql_run(s, drop_cycles, SQL_WITH(SQL(run_id), SQL(before_s)), err);
}

bool store_thin_changes(store *s, int64_t run_id, int64_t series, pl_error *err)
{
    return sql_run(s,
                   "DELETE FROM changes WHERE run_id = ?1 AND series = ?2 AND EXISTS ("
                   " SELECT 1 FROM changes AS later WHERE later.run_id = ?1"
                   " AND later.series = ?2 AND later.n > changes.n AND later.n <= ("
                   "  SELECT min(n) FROM samples WHERE run_id = ?1 AND samples.n >= changes.n))",
                   SQL_WITH(SQL(run_id), SQL(series)), err);
}

bool store_thin_readings(store *s, int64_t run_id, double before_s, double spacing_s, pl_error *err)
{
    int64_t count = 0;
    bool ok = store_thin_samples(s, run_id, before_s, spacing_s, err) &&
              sql_get_integer(s, "SELECT count(*) FROM series WHERE run_id = ?",
                              SQL_WITH(SQL(run_id)), &count, err);
    for (int64_t series = 0; ok && series < count; series++)
        ok = store_thin_changes(s, run_id, series, err);
    return ok;
}
