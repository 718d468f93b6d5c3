/* Prometheus's series, saved or fetched, into tracks. */
#include <string.h>

#include "probes/import/formats.h"
#include "probes/import/prometheus/fetch.h"
#include "probes/import/prometheus/lives.h"
#include "probes/import/table/names.h"
#include "store/base/text.h"

bool prometheus_recognises(const char *head)
{
    head += strspn(head, "[ \t\n");
    return *head == '{' && strchr("\"}", head[1 + strspn(head + 1, " \t\n")]);
}

static bool is_start_time(const metric_series *series)
{
    return pl_starts_with(series->name, START_TIME_METRIC) ||
           pl_starts_with(series->name, "container_start_time_seconds");
}

/* An expression's result has no name, and is taken for memory. */
static name_meaning meaning_of(const metric_series *series)
{
    return *series->name == '{' ? (name_meaning){ .kind = NAME_MEMORY }
                                : name_interpret(series->name);
}

static bool is_picked(const import_options *options, const metric_series *series)
{
    bool picked = !options->columns.count;
    PL_EACH (wanted, options->columns)
        picked |= job_name_matches(series->name, *wanted, true);
    return picked && series->points.count && !is_start_time(series);
}

static int by_time(const void *a, const void *b)
{
    return PL_ORDER(((const pl_reading *)a)->time_s, ((const pl_reading *)b)->time_s);
}

static void put_in_order(pl_readings *points)
{
    for (size_t i = 1; i < points->count; i++)
        if (points->items[i].time_s < points->items[i - 1].time_s) {
            PL_SORT(*points, by_time);
            return;
        }
}

/* Small fractions, under a name that gives no unit, come from a query that divides. */
static bool is_scaled(const import_options *options, const metric_series *series,
                      const name_meaning *meaning)
{
    if (options->unit_bytes || options->in_percent || meaning->unit.known)
        return false;
    bool fractional = false;
    PL_EACH (point, series->points) {
        if (point->value >= PL_MIB)
            return false;
        fractional |= point->value != floor(point->value);
    }
    return fractional && meaning->kind >= NAME_PEAK;
}

/* Sets the track's unit, and scales the points to it. */
static void settle_unit(import_job *job, metric_series *series, const name_meaning *meaning,
                        track *t)
{
    const import_options *options = job->options;
    double scale = options->unit_bytes ? options->unit_bytes : size_unit_bytes(meaning->unit, 1024);
    if (options->in_percent || (meaning->unit.percent && !options->unit_bytes)) {
        t->unit = PL_UNIT_PERCENT;
    } else if (meaning->kind < NAME_PEAK && !meaning->unit.known && !options->unit_bytes &&
               PL_LAST(series->points).value < PL_MIB) {
        t->unit = PL_UNIT_COUNT;
        t->exact = true;
    } else if (!meaning->unit.known && !options->unit_bytes) {
        job_note(
            job,
            "Values without a unit in their name are taken to be bytes; --unit overrides that.");
    }
    PL_EACH (point, series->points)
        point->value *= scale;
}

static bool is_collected(const char *name)
{
    return pl_starts_with(name, "jvm_") || pl_starts_with(name, "go_") ||
           pl_starts_with(name, "dotnet_") || memmem(name, strcspn(name, "{"), "heap", 4);
}

typedef struct {
    pl_index targets;
    PL_LIST(const pl_readings *) points;
} start_time_table;

static start_time_table find_start_times(const metric_set *metrics)
{
    start_time_table table = { 0 };
    PL_EACH (series, metrics->series)
        if (is_start_time(series) && pl_index_add(&table.targets, series->target,
                                                  strlen(series->target)) == table.points.count)
            PL_PUSH(table.points, &series->points);
    return table;
}

/* Moves the series' points into the track. */
static void fill_track(import_job *job, metric_series *series, const start_time_table *starts,
                       track *t)
{
    static const pl_readings never = { 0 };
    uint32_t known = pl_index_find(&starts->targets, series->target, strlen(series->target));
    const pl_readings *start_times = known < starts->points.count ? starts->points.items[known]
                                     : job->options->one_life     ? &never
                                                                  : NULL;
    if (lives_add(t, &series->points, start_times,
                  is_collected(series->name) || t->unit == PL_UNIT_COUNT))
        job_note(job, "Sudden falls were taken for restarts. " START_TIME_METRIC
                      " among the series, or --one-life, overrides that.");
    if (t->readings.count < series->points.count / 2 + 2 && series->points.count > 40)
        job_note(job, "The step is finer than the scrapes, so repeated points were left out.");
    PL_CLEAR(series->points);
}

static bool make_tracks(import_job *job, const char *origin, metric_set *metrics,
                        track_list *tracks, pl_error *err)
{
    name_kind best = NAME_UNKNOWN;
    PL_EACH (series, metrics->series) {
        put_in_order(&series->points);
        if (is_picked(job->options, series) && meaning_of(series).kind > best)
            best = meaning_of(series).kind;
    }
    start_time_table starts = find_start_times(metrics);
    size_t before = tracks->count;
    const metric_series *scaled = NULL;
    job_note(job, "Read %s series from %s.", pl_count((double)metrics->series.count).text, origin);
    PL_EACH (series, metrics->series) {
        name_meaning meaning = meaning_of(series);
        bool decides = meaning.kind == best || best < NAME_PEAK || job->options->columns.count;
        if (!is_picked(job->options, series))
            continue;
        if (!decides && meaning.kind < NAME_PEAK) {
            job_note(job, "Left alone, unless --column asks: %.*s.",
                     (int)strcspn(series->name, "{"), series->name);
            continue;
        }
        if (is_scaled(job->options, series, &meaning))
            scaled = series;
        track t = { pl_strdup(series->name), origin, .decides = decides, .clock = TRACK_UNIX };
        settle_unit(job, series, &meaning, &t);
        fill_track(job, series, &starts, &t);
        PL_PUSH(*tracks, t);
    }
    free(starts.points.items);
    pl_index_clear(&starts.targets);
    if (scaled)
        return pl_fail(err,
                       "%s: the values of %.80s are not whole bytes; say what they are with --unit",
                       origin, scaled->name);
    return tracks->count > before ||
           pl_fail(err, "%s: %s", origin,
                   job->options->columns.count && metrics->series.count
                       ? "--column matches none of the series"
                       : "the answer has no series with values: the query matched nothing");
}

bool prometheus_read(import_job *job, source *in, track_list *tracks, pl_error *err)
{
    pl_buffer text = { 0 };
    char chunk[16384];
    for (size_t size; (size = source_read(in, chunk, sizeof chunk));)
        pl_buffer_add(&text, chunk, size);
    metric_set metrics = { 0 };
    bool ok = source_finished(in, err) && answer_read(job, source_name(in), &text, &metrics, err);
    pl_buffer_clear(&text);
    ok = ok && make_tracks(job, source_name(in), &metrics, tracks, err);
    metric_set_clear(&metrics);
    return ok;
}

bool prometheus_fetch(import_job *job, const char *url, track_list *tracks, pl_error *err)
{
    metric_set metrics = { 0 };
    bool ok = fetch_metrics(job, url, &metrics, err) &&
              make_tracks(job, "the server", &metrics, tracks, err);
    metric_set_clear(&metrics);
    return ok;
}
