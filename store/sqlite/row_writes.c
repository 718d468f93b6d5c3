#include "store/sqlite/row_writes.h"

#include <math.h>

void store_update_run(sql_writes *to, const pl_run *run)
{
    SQL_WRITE(to,
              "UPDATE runs SET name = ?2, ending = ?, end_detail = ?, target_failed = ?,"
              " duration_s = ?, cycles = ?, planned_s = ?, planned_cycles = ?, step_name = ?,"
              " command = ?, directory = ?, host = ?, executable = ?, probe = ?, log_path = ?,"
              " last_output = ?, awaits_cycle = ?, role = ?, revision = ? WHERE id = ?1",
              SQL(run->name), SQL(pl_end_name(run->end)), SQL(run->end_detail),
              SQL(run->target_failed), SQL(run->duration_s), SQL(run->cycles), SQL(run->planned_s),
              SQL(run->planned_cycles), SQL(run->step_name), SQL(run->command), SQL(run->directory),
              SQL(run->host), SQL(run->executable), SQL(run->probe), SQL(run->log_path),
              SQL(run->last_output), SQL(run->awaits_cycle), SQL(run->role), SQL(run->revision));
}

void store_insert_bound(sql_writes *to, const char *kind, const char *series, double value)
{
    SQL_WRITE(to, "REPLACE INTO bounds VALUES (?, ?, ?, ?)", SQL(kind), SQL(series), SQL(value));
}

void store_insert_run(sql_writes *to, pl_run *run, int64_t part_of, const pl_criteria *criteria)
{
    to->failed = !sql_get_integer(
        to->s,
        "INSERT INTO runs (id, part_of, kind, started_at, name, ending, target_failed, duration_s,"
        " cycles, planned_s, planned_cycles) VALUES (iif(?1, min((SELECT min(id) FROM runs), 0) - "
        "1,"
        " NULL), nullif(?1, 0), ?, ?, '', '', 0, 0, 0, 0, 0) RETURNING id",
        SQL_WITH(SQL(part_of), SQL(pl_run_kind_name(run->kind)), SQL(run->started_at)), &run->id,
        to->err);
    to->key = run->id;
    store_update_run(to, run);
    PL_EACH (budget, criteria->budgets)
        store_insert_bound(to, "budget", budget->series, budget->value);
    PL_EACH (ceiling, criteria->ceilings)
        store_insert_bound(to, "ceiling", ceiling->series, ceiling->value);
    SQL_WRITE(to, "INSERT INTO criteria VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
              SQL(criteria->min_growth_bytes), SQL(criteria->tolerate.amount),
              SQL(criteria->tolerate.per_cycle), SQL(criteria->alert_after_s),
              SQL(criteria->window_s), SQL(criteria->budgets_only_warn),
              SQL(criteria->suppressions));
}

void store_insert_series(sql_writes *to, uint32_t number, const pl_series *series)
{
    SQL_WRITE(to, "INSERT INTO series VALUES (?, ?, ?, ?, ?, ?, nullif(?, 0), ?)", SQL(number),
              SQL(series->name), SQL(pl_unit_name(series->unit)), SQL(series->decides),
              SQL(series->exact), SQL(series->limit), SQL(series->limit_name));
}

void store_insert_sample(sql_writes *to, int64_t n, const pl_reading *moment)
{
    double cycle = moment->cycle == PL_NO_CYCLE ? NAN : (double)moment->cycle;
    SQL_WRITE(to, "INSERT INTO samples VALUES (?, ?, ?, ?, ?)", SQL(n), SQL(moment->time_s),
              SQL(cycle), SQL(moment->ends_cycle));
}

void store_insert_change(sql_writes *to, uint32_t series, int64_t n, double value)
{
    SQL_WRITE(to, "INSERT INTO changes VALUES (?, ?, ?, ?)", SQL(series), SQL(n), SQL(value));
}

void store_insert_cycle(sql_writes *to, const pl_cycle *cycle, const char *level)
{
    SQL_WRITE(to, "REPLACE INTO cycles VALUES (?, ?, ?, ?, ?)", SQL(cycle->number), SQL(level),
              SQL(cycle->start_s), SQL(cycle->end_s));
}

void store_insert_event(sql_writes *to, const pl_event *event)
{
    SQL_WRITE(to, "INSERT INTO events VALUES (?, ?, ?, ?, ?)", SQL(event->time_s),
              SQL(pl_event_kind_name(event->kind)), SQL(event->text), SQL(event->detail));
}

void store_insert_alert(sql_writes *to, const pl_alert *alert)
{
    SQL_WRITE(to, "INSERT INTO alerts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", SQL(alert->time_s),
              SQL(pl_alert_kind_name(alert->kind)), SQL(pl_alert_state_name(alert->firing)),
              SQL(alert->series), SQL(alert->message), SQL(alert->suspect),
              SQL(alert->rate_per_hour), SQL(alert->time_to_limit_s));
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
