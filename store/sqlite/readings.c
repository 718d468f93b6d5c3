#include "store/sqlite/readings.h"

#include <math.h>

typedef struct {
    int64_t n;
    double time_s;
    int32_t cycle;
    bool ends_cycle;
} stored_sample;

typedef struct {
    pl_reading_source source; /* first, so that one converts to the other */
    store *s;
    int64_t run_id;
    PL_LIST(stored_sample) samples;
} stored_readings;

/* Walks the samples beside one series' changes. */
typedef struct {
    const stored_sample *next, *end;
    double value;
    pl_readings *readings;
} merge;

static void skip_gap(merge *m, int64_t until_n)
{
    for (const stored_sample *high = m->end; m->next < high;) {
        const stored_sample *middle = m->next + (high - m->next) / 2;
        if (middle->n < until_n)
            m->next = middle + 1;
        else
            high = middle;
    }
}

static void advance(merge *m, int64_t until_n)
{
    if (isnan(m->value))
        skip_gap(m, until_n);
    for (; m->next < m->end && m->next->n < until_n; m->next++)
        PL_PUSH(*m->readings,
                (pl_reading){ m->next->time_s, m->value, m->next->cycle, m->next->ends_cycle });
}

static void read_change(sqlite3_stmt *row, void *context)
{
    merge *m = context;
    advance(m, sqlite3_column_int64(row, 0));
    m->value = sql_column_real(row, 1);
}

static bool fetch(pl_reading_source *source, size_t series, pl_readings *readings, pl_error *err)
{
    stored_readings *stored = (stored_readings *)source;
    readings->count = 0;
    if (!stored->samples.count)
        return true;
    const stored_sample *first = stored->samples.items;
    merge m = { first, first + stored->samples.count, NAN, readings };
    if (!sql_each(stored->s,
                  "SELECT n, value FROM changes WHERE run_id = ?1 AND series = ?2 AND n <= ?4"
                  " AND n >= coalesce((SELECT max(n) FROM changes"
                  "  WHERE run_id = ?1 AND series = ?2 AND n <= ?3), 0) ORDER BY n",
                  SQL_WITH(SQL(stored->run_id), SQL(series), SQL(first->n), SQL(m.end[-1].n)),
                  read_change, &m, err))
        return false;
    advance(&m, INT64_MAX);
    return true;
}

static void close_source(pl_reading_source *source)
{
    PL_AUTO stored_readings *stored = (stored_readings *)source;
    free(stored->samples.items);
}

static void read_sample(sqlite3_stmt *row, void *context)
{
    stored_readings *stored = context;
    PL_PUSH(stored->samples,
            (stored_sample){ sqlite3_column_int64(row, 0), sqlite3_column_double(row, 1),
                             sqlite3_column_int(row, 2), sqlite3_column_int(row, 3) });
}

pl_reading_source *store_open_readings(store *s, int64_t run_id, double from_s, pl_error *err)
{
    stored_readings *stored = PL_NEW(stored_readings);
    *stored = (stored_readings){ .source = { fetch, close_source }, .s = s, .run_id = run_id };
    if (sql_each(s,
                 "SELECT n, time_s, coalesce(cycle, ?), ends_cycle FROM samples"
                 " WHERE run_id = ? AND time_s >= ? ORDER BY n",
                 SQL_WITH(SQL(PL_NO_CYCLE), SQL(run_id), SQL(from_s)), read_sample, stored, err))
        return &stored->source;
    close_source(&stored->source);
    return NULL;
}
