/* Prometheus's series, saved or fetched, into raw series. */
#include <string.h>

#include "probes/import/parse/names.h"
#include "probes/import/parse/regex.h"
#include "probes/import/prometheus/fetch.h"
#include "probes/import/prometheus/restarts.h"
#include "probes/import/recording/formats.h"
#include "store/base/text.h"

bool prometheus_recognise(const char *head)
{
    return regex_occurs("\\A[\\[\\s]*\\{", head) &&
           regex_occurs("\"(result|values)\"\\s*:\\s*\\[|\"(errorType|resultType)\"|"
                        "\"status\"\\s*:\\s*\"error\"",
                        head);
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
        picked |= name_matches(series->name, *wanted, true);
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
    return fractional && meaning->kind >= NAME_PART;
}

/* Sets the series' unit, and scales the points to it. */
static void choose_unit(importer *imp, metric_series *series, const name_meaning *meaning,
                        raw_series *t)
{
    const import_options *options = imp->options;
    double scale = options->unit_bytes ? options->unit_bytes : size_unit_bytes(meaning->unit, 1024);
    if (options->in_percent || (meaning->unit.percent && !options->unit_bytes)) {
        t->unit = PL_UNIT_PERCENT;
    } else if (meaning->kind < NAME_PART && !meaning->unit.known && !options->unit_bytes &&
               PL_LAST(series->points).value < PL_MIB) {
        t->unit = PL_UNIT_COUNT;
        t->exact = true;
    } else if (!meaning->unit.known && !options->unit_bytes) {
        importer_note(
            imp,
            "Values without a unit in their name are taken to be bytes; --unit overrides that.");
    }
    PL_EACH (point, series->points)
        point->value *= scale;
}

static bool is_collected(const char *name)
{
    const char *heap = strstr(name, "heap");
    return pl_starts_with(name, "jvm_") || pl_starts_with(name, "go_") ||
           pl_starts_with(name, "dotnet_") || (heap && heap < name + strcspn(name, "{"));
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

/* Moves the series' points into the raw series. */
static void fill_raw_series(importer *imp, metric_series *series, const start_time_table *starts,
                            raw_series *t)
{
    static const pl_readings never = { 0 };
    uint32_t known = pl_index_find(&starts->targets, series->target, strlen(series->target));
    const pl_readings *start_times = known < starts->points.count ? starts->points.items[known]
                                     : imp->options->one_life     ? &never
                                                                  : NULL;
    if (restarts_split(t, &series->points, start_times,
                       is_collected(series->name) || t->unit == PL_UNIT_COUNT || t->is_free))
        importer_note(imp, "Sudden falls were taken for restarts. " START_TIME_METRIC
                           " among the series, or --one-life, overrides that.");
    if (t->readings.count < series->points.count / 2 + 2 && series->points.count > 40)
        importer_note(imp, "The step is finer than the scrapes, so repeated points were left out.");
    PL_CLEAR(series->points);
}

static bool is_size_or_counter(const metric_series *series, const name_meaning *meaning)
{
    const char *total = strstr(series->name, "_total");
    return meaning->unit.known || (total && total < series->name + strcspn(series->name, "{"));
}

static bool make_raw_series(importer *imp, const char *origin, metric_set *metrics,
                            raw_series_list *raw, pl_error *err)
{
    name_kind best = NAME_UNKNOWN;
    PL_EACH (series, metrics->series) {
        put_in_order(&series->points);
        if (is_picked(imp->options, series) && meaning_of(series).kind > best)
            best = meaning_of(series).kind;
    }
    start_time_table starts = find_start_times(metrics);
    size_t before = raw->count;
    const metric_series *scaled = NULL, *left = NULL;
    importer_note(imp, "Read %s series from %s.", pl_count((double)metrics->series.count).text,
                  origin);
    PL_EACH (series, metrics->series) {
        name_meaning meaning = meaning_of(series);
        /* One metric alone is what the user asked for, unless it is a counter, a limit or such. */
        bool asked = imp->options->columns.count || (imp->options->query && !name_is_memory(best));
        bool alone = !name_is_memory(best) &&
                     !(meaning.kind == NAME_OTHER && is_size_or_counter(series, &meaning));
        if (!is_picked(imp->options, series))
            continue;
        if (!asked && !alone && meaning.kind < NAME_PART) {
            left = series;
            importer_note(imp, "Not judged, unless --column asks: %.*s.",
                          (int)strcspn(series->name, "{"), series->name);
            continue;
        }
        if (is_scaled(imp->options, series, &meaning))
            scaled = series;
        raw_series t = { pl_strdup(series->name), origin,
                         .kind = asked || alone ? NAME_MEMORY : meaning.kind,
                         .is_free = meaning.is_free, .clock = TIME_UNIX };
        choose_unit(imp, series, &meaning, &t);
        fill_raw_series(imp, series, &starts, &t);
        PL_PUSH(*raw, t);
    }
    free(starts.points.items);
    pl_index_clear(&starts.targets);
    if (scaled)
        return pl_fail(err,
                       "%s: the values of %.80s are not whole bytes; say what they are with --unit",
                       origin, scaled->name);
    if (left && raw->count == before)
        return pl_fail(err,
                       "%s: %.*s is not memory in use; to judge it all the same, give --column",
                       origin, (int)strcspn(left->name, "{"), left->name);
    return raw->count > before ||
           pl_fail(err, "%s: %s", origin,
                   imp->options->columns.count && metrics->series.count
                       ? "--column matches none of the series"
                       : "the answer has no series with values: the query matched nothing");
}

bool prometheus_read(importer *imp, pl_input *in, raw_series_list *raw, pl_error *err)
{
    pl_buffer text = { 0 };
    metric_set metrics = { 0 };
    bool ok = pl_input_read_all(in, &text, err) &&
              response_read(imp, pl_input_name(in), &text, &metrics, err);
    pl_buffer_clear(&text);
    ok = ok && make_raw_series(imp, pl_input_name(in), &metrics, raw, err);
    metric_set_clear(&metrics);
    return ok;
}

bool prometheus_fetch(importer *imp, const char *url, raw_series_list *raw, pl_error *err)
{
    metric_set metrics = { 0 };
    bool ok = fetch_metrics(imp, url, &metrics, err) &&
              make_raw_series(imp, "the server", &metrics, raw, err);
    metric_set_clear(&metrics);
    return ok;
}
