/* Loads a stored run as a recording. */
#include <math.h>
#include <string.h>

#include "store/sqlite/profile.h"
#include "store/sqlite/readings.h"

typedef struct {
    pl_recording *recording;
    const store_load_options *options;
    pl_index levels;
} run_loader;

static void read_criteria(sqlite3_stmt *row, void *context)
{
    ((pl_recording *)context)->criteria = (pl_criteria){
        .min_growth_bytes = sqlite3_column_double(row, 0),
        .tolerate = { sqlite3_column_double(row, 1), sqlite3_column_int(row, 2) },
        .alert_after_s = sql_column_real(row, 3),
        .window_s = sqlite3_column_double(row, 4),
        .budgets_only_warn = sqlite3_column_int(row, 5),
        .suppressions = sql_column_copy(row, 6),
    };
}

static void read_bound(sqlite3_stmt *row, void *context)
{
    pl_criteria *criteria = &((pl_recording *)context)->criteria;
    bool is_budget = !strcmp(sql_column_text(row, 0), "budget");
    pl_bound_set(is_budget ? &criteria->budgets : &criteria->ceilings, sql_column_text(row, 1),
                 sqlite3_column_double(row, 2));
}

static void read_series(sqlite3_stmt *row, void *context)
{
    pl_recording *recording = context;
    PL_PUSH(recording->series, (pl_series){
                                   .name = pl_strdup(sql_column_text(row, 1)),
                                   .unit = pl_unit_named(sql_column_text(row, 2)),
                                   .decides = sqlite3_column_int(row, 3),
                                   .exact = sqlite3_column_int(row, 4),
                                   .limit = sqlite3_column_double(row, 5),
                                   .limit_name = sql_column_copy(row, 6),
                               });
}

static void read_event(sqlite3_stmt *row, void *context)
{
    PL_PUSH(((pl_recording *)context)->events,
            (pl_event){ sqlite3_column_double(row, 0), pl_event_kind_named(sql_column_text(row, 1)),
                        pl_strdup(sql_column_text(row, 2)), sql_column_copy(row, 3) });
}

static void read_alert(sqlite3_stmt *row, void *context)
{
    pl_recording *recording = context;
    PL_PUSH(recording->alerts, (pl_alert){
                                   .time_s = sqlite3_column_double(row, 0),
                                   .kind = pl_alert_kind_named(sql_column_text(row, 1)),
                                   .firing = sqlite3_column_int(row, 2),
                                   .series = sql_column_copy(row, 3),
                                   .message = pl_strdup(sql_column_text(row, 4)),
                                   .suspect = sql_column_copy(row, 5),
                                   .rate_per_hour = sql_column_real(row, 6),
                                   .time_to_limit_s = sql_column_real(row, 7),
                               });
}

static void read_cycle(sqlite3_stmt *row, void *context)
{
    run_loader *l = context;
    pl_cycle cycle = { sqlite3_column_int(row, 0), PL_NONE, sqlite3_column_double(row, 2),
                       sqlite3_column_double(row, 3) };
    const char *level = sql_column_text(row, 1);
    if (*level)
        cycle.level = pl_index_add(&l->levels, level, strlen(level));
    if (cycle.level == l->recording->levels.count)
        pl_strings_add(&l->recording->levels, level);
    PL_PUSH(l->recording->cycles, cycle);
}

static bool load_role(store *s, run_loader *l, pl_error *err)
{
    static const struct {
        const char *sql;
        sql_row_reader *reader;
    } parts[] = {
        { "SELECT min_growth_bytes, tolerate_bytes, tolerate_per_cycle, alert_after_s, window_s,"
          " budgets_only_warn, suppressions FROM criteria WHERE run_id = ?",
          read_criteria },
        { "SELECT kind, series, value FROM bounds WHERE run_id = ?", read_bound },
        { "SELECT number, name, unit, decides, exact, limit_value, limit_name FROM series"
          " WHERE run_id = ? ORDER BY number",
          read_series },
    };
    pl_recording *recording = l->recording;
    int64_t id = recording->row;
    for (size_t i = 0; i < PL_COUNT(parts); i++)
        if (!sql_each(s, parts[i].sql, SQL_WITH(SQL(id)), parts[i].reader, recording, err))
            return false;

    int64_t last = -1;
    if (!sql_get_integer(s, "SELECT max(number) FROM series WHERE run_id = ?", SQL_WITH(SQL(id)),
                         &last, err))
        return false;
    if (last + 1 != (int64_t)recording->series.count)
        return pl_fail(err, "run %lld is damaged: a series is missing", (long long)id);
    double window_s = l->options->window_s;
    double from_s = window_s > 0 ? recording->run.duration_s - window_s : -(double)INFINITY;
    recording->source = store_open_readings(s, id, from_s, err);
    return recording->source &&
           sql_each(s,
                    "SELECT number, level, start_s, end_s FROM cycles"
                    " WHERE run_id = ? AND end_s >= ? ORDER BY number",
                    SQL_WITH(SQL(id), SQL(from_s)), read_cycle, l, err) &&
           (l->options->without_profile || store_load_profile(s, id, &recording->profile, err));
}

static void read_role(sqlite3_stmt *row, void *context)
{
    pl_recording *whole = context;
    pl_recording role = { pl_run_copy(&whole->run), .events = whole->events,
                          .alerts = whole->alerts, .row = sqlite3_column_int64(row, 0) };
    pl_replace(&role.run.role, sql_column_text(row, 1));
    pl_replace(&role.run.executable, (const char *)sqlite3_column_text(row, 2));
    PL_PUSH(whole->other_roles, role);
}

static bool load_parts(store *s, void *context, pl_error *err)
{
    run_loader *l = context;
    pl_recording *whole = l->recording;
    int64_t id = whole->row = whole->run.id;
    bool ok =
        sql_each(s,
                 "SELECT time_s, kind, text, iif(?2, NULL, detail) FROM events"
                 " WHERE run_id = ?1 ORDER BY rowid",
                 SQL_WITH(SQL(id), SQL(l->options->without_details)), read_event, whole, err) &&
        sql_each(s,
                 "SELECT time_s, kind, state = 'firing', series, message, suspect, rate_per_hour,"
                 " time_to_limit_s FROM alerts WHERE run_id = ? ORDER BY rowid",
                 SQL_WITH(SQL(id)), read_alert, whole, err) &&
        sql_each(s, "SELECT id, role, executable FROM runs WHERE part_of = ? ORDER BY id DESC",
                 SQL_WITH(SQL(id)), read_role, whole, err) &&
        load_role(s, l, err);
    PL_EACH (role, whole->other_roles) {
        pl_index_clear(&l->levels);
        l->recording = role;
        ok = ok && load_role(s, l, err);
    }
    return ok;
}

bool store_load(store *s, int64_t id, const store_load_options *options, pl_recording *recording,
                pl_error *err)
{
    run_loader l = { .recording = recording,
                     .options = options ? options : &(store_load_options){ 0 } };
    bool ok = store_load_run(s, id, &recording->run, err) &&
              sql_read_consistently(s, load_parts, &l, err);
    pl_index_clear(&l.levels);
    if (!ok)
        pl_recording_clear(recording);
    return ok;
}
