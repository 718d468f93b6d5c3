/* Prometheus's series, saved or fetched, into raw series. */
#include "probes/import/prometheus/metrics.h"

static bool is_start_time(const metric_series *series)
{
    return regex_search("^(process|container)_start_time_seconds", series->name);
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

/* Sets the series' unit, and scales the points to it. Returns false for small fractions under a
 * name that gives no unit: they come from a query that divides. */
static bool choose_unit(importer *imp, metric_series *series, const name_meaning *meaning,
                        raw_series *t)
{
    const import_options *options = imp->options;
    double scale = options->unit_bytes ? options->unit_bytes : size_unit_bytes(meaning->unit, 1024);
    bool fractional = false, small = true;
    PL_EACH (point, series->points) {
        fractional |= point->value != floor(point->value);
        small &= point->value < PL_MIB;
        point->value *= scale;
    }
    if (options->in_percent || (meaning->unit.percent && !options->unit_bytes))
        t->unit = PL_UNIT_PERCENT;
    if (options->in_percent || meaning->unit.known || options->unit_bytes)
        return true;
    if ((t->exact = meaning->kind < NAME_PART && PL_LAST(series->points).value < PL_MIB))
        t->unit = PL_UNIT_COUNT;
    else
        importer_note(imp,
                      "Values that name no unit are taken to be bytes; --unit overrides that.");
    return t->exact || !fractional || !small;
}

/* Moves the series' points into the raw series. */
static void fill_raw_series(importer *imp, metric_series *series, const pl_readings *start_times,
                            raw_series *t)
{
    static const pl_readings never = { 0 };
    bool is_collected = regex_search("^(jvm_|go_|dotnet_|[^{]*heap)", series->name);
    if (restarts_split(t, &series->points,
                       !start_times && imp->options->one_life ? &never : start_times,
                       is_collected || t->unit == PL_UNIT_COUNT || t->is_free))
        importer_note(imp, "Sudden falls were taken for restarts. " START_TIME_METRIC
                           " among the series, or --one-life, overrides that.");
    if (t->readings.count < series->points.count / 2 + 2 && series->points.count > 40)
        importer_note(imp, "The step is finer than the scrapes, so repeated points were left out.");
    PL_CLEAR(series->points);
}

static bool make_raw_series(importer *imp, const char *origin, metric_set *metrics,
                            raw_series_list *raw, pl_error *err)
{
    const import_options *options = imp->options;
    PL_AUTO_OF(pl_index) targets = { 0 };
    PL_AUTO PL_LIST(const pl_readings *) start_times = { 0 }; /* by target */
    bool any_memory = false;
    PL_EACH (series, metrics->series) {
        any_memory |= is_picked(options, series) && name_is_memory(meaning_of(series).kind);
        if (is_start_time(series) &&
            pl_index_add(&targets, series->target, strlen(series->target)) == start_times.count)
            PL_PUSH(start_times, &series->points);
    }
    size_t before = raw->count;
    /* The cause, in case no series is taken. */
    pl_fail(err, "%s: %s", origin,
            options->columns.count && metrics->series.count
                ? "--column matches none of the series"
                : "the answer has no series with values: the query matched nothing");
    importer_note(imp, "Read %s series from %s.", pl_count((double)metrics->series.count).text,
                  origin);
    PL_EACH (series, metrics->series) {
        if (!is_picked(options, series))
            continue;
        name_meaning meaning = meaning_of(series);
        /* One metric alone is what the user asked for, unless it is a counter, a limit or such. */
        bool is_other = meaning.kind == NAME_OTHER &&
                        (meaning.unit.known || regex_search("^[^{]*_total", series->name));
        bool asked = options->columns.count || (!any_memory && (options->query || !is_other));
        int size = (int)strcspn(series->name, "{");
        if (!asked && meaning.kind < NAME_PART) {
            importer_note(imp, "Not judged, unless --column asks: %.*s.", size, series->name);
            if (name_is_in_doubt(&meaning, false) && readings_late_rise(&series->points) > 0)
                pl_fail(imp->no_pass, "%s: " IMPORT_UNJUDGED_GROWTH, origin, series->name);
            pl_fail(err, "%s: %.*s is not memory in use; to judge it all the same, give --column",
                    origin, size, series->name);
            continue;
        }
        PL_PUSH(*raw, (raw_series){ pl_strdup(series->name), origin,
                                    .kind = asked ? NAME_MEMORY : meaning.kind,
                                    .is_free = meaning.is_free, .clock = TIME_UNIX });
        if (!choose_unit(imp, series, &meaning, &PL_LAST(*raw)))
            return pl_fail(
                err, "%s: the values of %.80s are not whole bytes; say what they are with --unit",
                origin, series->name);
        uint32_t target = pl_index_find(&targets, series->target, strlen(series->target));
        fill_raw_series(imp, series, target < start_times.count ? start_times.items[target] : NULL,
                        &PL_LAST(*raw));
    }
    raw_series_rank(raw, before, imp);
    return raw->count > before;
}

bool prometheus_read(importer *imp, pl_input *in, raw_series_list *raw, pl_error *err)
{
    const char *origin = in ? pl_input_name(in) : "the server";
    PL_AUTO pl_buffer text = { 0 };
    metric_set metrics = { 0 };
    bool ok =
        in ? pl_input_read_all(in, &text, err) && response_read(imp, origin, &text, &metrics, err)
           : fetch_metrics(imp, imp->url, &metrics, err);
    ok = ok && make_raw_series(imp, origin, &metrics, raw, err);
    PL_EACH (series, metrics.series) {
        free(series->name);
        free(series->target);
        free(series->points.items);
    }
    free(metrics.series.items);
    pl_index_clear(&metrics.names);
    return ok;
}
