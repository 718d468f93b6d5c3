/* Jansson's tree of a fleet takes ten times the text's memory, and most of the time allowed. So the
 * levels down to the points are stepped through here, and Jansson reads every other value. */
#include "probes/import/parse/scan.h"
#include "probes/import/prometheus/metrics.h"
#include "store/base/json.h"

#define MAX_POINTS 50000000
#define MAX_VALUE_BYTES ((size_t)1 << 20)

typedef struct {
    importer *imp;
    const char *origin;
    const char *start, *at, *end;
    metric_set *metrics;
    json_t *labels; /* of the series under way, as are the points */
    pl_readings points;
    bool has_result, in_order;
    pl_error *err;
} cursor;

static bool fail_here(const cursor *c, const char *problem, const char *detail)
{
    size_t line = 1;
    for (const char *at = c->start; at < c->at; at++)
        line += *at == '\n';
    return pl_fail(c->err, "%s:%zu: %s%s", c->origin, line, problem, detail);
}

static bool take(cursor *c, char mark)
{
    while (is_blank(*c->at) || *c->at == '\n' || *c->at == '\r')
        c->at++;
    bool found = *c->at == mark;
    c->at += found;
    return found;
}

static json_t *take_value(cursor *c)
{
    json_error_t error;
    size_t left = c->end - c->at;
    json_t *value = json_loadb(c->at, PL_MIN(left, MAX_VALUE_BYTES),
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &error);
    c->at += error.position;
    if (!value)
        fail_here(c, "expected JSON of up to 1 MiB, apart from the series: ", error.text);
    return value;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static metric_series *series_of(metric_set *metrics, json_t *labels)
{
    PL_AUTO PL_LIST(const char *) keys = { 0 };
    for (void *at = json_object_iter(labels); at; at = json_object_iter_next(labels, at))
        if (strcmp(json_object_iter_key(at), "__name__") != 0)
            PL_PUSH(keys, json_object_iter_key(at));
    PL_SORT(keys, by_text);
    PL_AUTO pl_buffer name = { 0 };
    pl_buffer_add_text(&name, member_text(labels, "__name__"));
    size_t metric_size = name.size;
    PL_EACH (key, keys)
        pl_buffer_printf(&name, "%c%s=\"%s\"", key == keys.items ? '{' : ',', *key,
                         member_text(labels, *key));
    pl_buffer_add_text(&name, keys.count ? "}" : name.size ? "" : "{}");

    uint32_t place = pl_index_add(&metrics->names, name.bytes, name.size);
    if (place == metrics->series.count) {
        char *target =
            *member_text(labels, "instance") && !*member_text(labels, "container")
                ? pl_format("%s/%s", member_text(labels, "job"), member_text(labels, "instance"))
                : pl_strdup(name.bytes + metric_size);
        PL_PUSH(metrics->series, (metric_series){ pl_buffer_take(&name), .target = target });
    }
    return &metrics->series.items[place];
}

/* Prometheus writes times as numbers and values as strings; other tools may do either. */
static bool take_number(cursor *c, double *value)
{
    bool quoted = take(c, '"');
    char *end;
    *value = strtod(c->at, &end);
    bool found = end > c->at;
    c->at = end;
    *value = found ? *value : NAN;
    return quoted ? found && take(c, '"') : found || scan_text(&c->at, "null");
}

static bool read_points(cursor *c)
{
    for (bool first = true; !take(c, ']'); first = false) {
        double time_s, value;
        if (!(first || take(c, ',')) || !take(c, '[') || !take_number(c, &time_s) ||
            !(time_s >= 0 && time_s < 1e13) || !take(c, ',') || !take_number(c, &value) ||
            !take(c, ']'))
            return fail_here(c, "expected [<time>, \"<number>\"]",
                             c->at < c->end ? "" : ", but the answer is cut short");
        time_s /= time_s > 1e11 ? 1000 : 1; /* JavaScript's milliseconds */
        c->in_order = !c->points.count || (c->in_order && time_s >= PL_LAST(c->points).time_s);
        if (fabs(value) < 1e30)
            readings_add(&c->points, time_s, value);
        if (++c->metrics->points > MAX_POINTS)
            return fail_here(c, "more than 50 million points, the limit", "");
    }
    return true;
}

static bool end_series(cursor *c)
{
    pl_readings *known = &series_of(c->metrics, c->labels)->points;
    double known_until_s = known->count ? PL_LAST(*known).time_s : -INFINITY;
    if (!c->in_order)
        PL_SORT(c->points, reading_order);
    PL_EACH (point, c->points)
        if (point->time_s > known_until_s)
            PL_PUSH(*known, *point);
    c->points.count = 0;
    json_decref(c->labels);
    c->labels = NULL;
    return c->metrics->series.count <= IMPORT_MAX_SERIES ||
           fail_here(c, "more than 20,000 series, the limit", "");
}

/* Leaves the objects and lists that hold the series to the caller. */
static bool read_member(cursor *c, const char *key)
{
    c->has_result |= !strcmp(key, "result");
    if (!strcmp(key, "result") || !strcmp(key, "data"))
        return true;
    if (!strcmp(key, "values") && take(c, '['))
        return read_points(c);
    if (!strcmp(key, "value"))
        return fail_here(c, "expected query_range's \"values\"; an instant query has no history",
                         "");
    json_auto_t *value = take_value(c);
    if (!strcmp(key, "metric") && !c->labels)
        c->labels = json_incref(value);
    const char *warning = json_string_value(json_array_get(value, 0));
    if (!strcmp(key, "warnings") && warning)
        importer_note(c->imp, "Prometheus warns: %s", warning);
    return value && (strcmp(key, "error") != 0 || !json_is_string(value) ||
                     pl_fail(c->err, "%s: Prometheus answered with an error: %s", c->origin,
                             json_string_value(value)));
}

/* Pages may have been saved one after another, and jq may have cut the list out of each. */
bool response_read(importer *imp, const char *origin, const pl_buffer *text, metric_set *metrics,
                   pl_error *err)
{
    const char *start = text->size ? text->bytes : "";
    cursor c = { imp, origin, start, start, start + text->size, metrics, .err = err };
    int depth = c.has_result = take(&c, '[');
    bool ok = true;
    while (ok && depth >= 0 && *(c.at += strspn(c.at, ", \t\r\n")) && strchr("{}[]\"", *c.at)) {
        if (*c.at == '"') {
            json_auto_t *key = take_value(&c);
            ok = key && (take(&c, ':') ? read_member(&c, json_string_value(key))
                                       : fail_here(&c, "expected JSON: a key and ':'", ""));
        } else {
            depth += strchr("{[", *c.at) ? 1 : -1;
            ok = *c.at++ != '}' || !(c.labels || c.points.count) || end_series(&c);
        }
    }
    json_decref(c.labels);
    free(c.points.items);
    return ok && ((c.has_result && !depth && c.at == c.end) ||
                  fail_here(&c, "expected an answer of Prometheus's query_range, ",
                            "{\"data\": {\"result\": [...]}}, to its end"));
}
