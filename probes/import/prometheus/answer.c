/* Jansson's tree of a whole fleet would take ten times the text, so the few levels around the list
 * of series are stepped through here, and Jansson gets one value at a time. */
#include "probes/import/prometheus/answer.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#define MAX_POINTS 50000000
#define MAX_VALUE_BYTES ((size_t)64 << 20)

typedef struct {
    import_job *job;
    const char *origin;
    const char *start, *at, *end;
    metric_set *metrics;
    bool has_result;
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
    c->at += strspn(c->at, " \t\r\n");
    bool found = *c->at == mark;
    c->at += found;
    return found;
}

static json_t *take_value(cursor *c)
{
    json_error_t error;
    size_t left = c->end - c->at;
    json_t *value = json_loadb(c->at, left < MAX_VALUE_BYTES ? left : MAX_VALUE_BYTES,
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &error);
    c->at += error.position;
    if (!value && (size_t)error.position >= MAX_VALUE_BYTES)
        fail_here(c, "one series is larger than 64 MiB, the limit", "");
    else if (!value)
        fail_here(c, "expected JSON: ", error.text);
    return value;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *label(json_t *labels, const char *name)
{
    const char *value = json_string_value(json_object_get(labels, name));
    return value ? value : "";
}

static metric_series *series_of(metric_set *metrics, json_t *labels)
{
    PL_LIST(const char *) keys = { 0 };
    for (void *entry = json_object_iter(labels); entry;
         entry = json_object_iter_next(labels, entry))
        if (strcmp(json_object_iter_key(entry), "__name__") != 0)
            PL_PUSH(keys, json_object_iter_key(entry));
    PL_SORT(keys, by_text);
    pl_buffer name = { 0 };
    pl_buffer_add_text(&name, label(labels, "__name__"));
    size_t metric_size = name.size;
    PL_EACH (key, keys)
        pl_buffer_printf(&name, "%c%s=\"%s\"", key == keys.items ? '{' : ',', *key,
                         label(labels, *key));
    pl_buffer_add_text(&name, keys.count ? "}" : name.size ? "" : "{}");

    uint32_t place = pl_index_add(&metrics->names, name.bytes, name.size);
    if (place == metrics->series.count) {
        char *target = *label(labels, "instance") && !*label(labels, "container")
                           ? pl_format("%s/%s", label(labels, "job"), label(labels, "instance"))
                           : pl_strdup(name.bytes + metric_size);
        PL_PUSH(metrics->series, (metric_series){ pl_buffer_take(&name), .target = target });
    }
    pl_buffer_clear(&name);
    free(keys.items);
    return &metrics->series.items[place];
}

/* Prometheus writes times as numbers and values as strings; other tools may do either. */
static bool read_number(const json_t *json, double *number)
{
    const char *text = json_string_value(json);
    char *end = NULL;
    *number = text ? strtod(text, &end) : json_is_null(json) ? NAN : json_number_value(json);
    return text ? end > text && !*end : json_is_number(json) || json_is_null(json);
}

static bool add_points(cursor *c, metric_series *series, const json_t *values)
{
    double known_until_s = series->points.count ? PL_LAST(series->points).time_s : -INFINITY;
    for (size_t i = 0; i < json_array_size(values); i++) {
        const json_t *pair = json_array_get(values, i);
        double time_s, value;
        if (!read_number(json_array_get(pair, 0), &time_s) || !(time_s >= 0 && time_s < 1e13) ||
            !read_number(json_array_get(pair, 1), &value))
            return fail_here(c, "expected [<time>, \"<number>\"] for each point of ", series->name);
        time_s /= time_s > 1e11 ? 1000 : 1; /* JavaScript's milliseconds */
        if (fabs(value) < 1e30 && time_s > known_until_s)
            PL_PUSH(series->points, (pl_reading){ time_s, value, PL_NO_CYCLE, false });
    }
    c->metrics->points += json_array_size(values);
    return (c->metrics->points <= MAX_POINTS && c->metrics->series.count <= IMPORT_MAX_SERIES) ||
           fail_here(c, "more than 20,000 series or 50 million points, the limits", "");
}

static bool read_series(cursor *c)
{
    json_t *entry = take_value(c);
    if (!entry)
        return false;
    json_t *values = json_object_get(entry, "values");
    bool ok =
        json_is_array(values)
            ? add_points(c, series_of(c->metrics, json_object_get(entry, "metric")), values)
            : fail_here(c, "expected a series with \"values\", as query_range gives",
                        json_object_get(entry, "value") ? "; an instant query has no history" : "");
    json_decref(entry);
    return ok;
}

static bool read_result(cursor *c)
{
    c->has_result = true;
    if (take(c, ']'))
        return true;
    do {
        if (!read_series(c))
            return false;
    } while (take(c, ','));
    return take(c, ']') || fail_here(c, "expected JSON: ',' or ']' after a series", "");
}

static bool read_other_member(cursor *c, const char *key)
{
    json_t *value = take_value(c);
    const char *warning = json_string_value(json_array_get(value, 0));
    if (!strcmp(key, "warnings") && warning)
        job_note(c->job, "Prometheus warns: %s", warning);
    bool ok = value && (strcmp(key, "error") != 0 || !json_is_string(value) ||
                        pl_fail(c->err, "%s: Prometheus answered with an error: %s", c->origin,
                                json_string_value(value)));
    json_decref(value);
    return ok;
}

/* The members of {"data": {"result": [...]}}, or of the inner object alone. */
static bool read_members(cursor *c, bool outermost)
{
    if (take(c, '}'))
        return true;
    do {
        json_t *key = take_value(c);
        const char *name = json_string_value(key);
        bool ok =
            key && ((name && take(c, ':')) || fail_here(c, "expected JSON: a key and ':'", ""));
        if (ok && outermost && !strcmp(name, "data") && take(c, '{'))
            ok = read_members(c, false);
        else if (ok && !strcmp(name, "result") && take(c, '['))
            ok = read_result(c);
        else if (ok)
            ok = read_other_member(c, name);
        json_decref(key);
        if (!ok)
            return false;
    } while (take(c, ','));
    return take(c, '}') || fail_here(c, "expected JSON: ',' or '}'", "");
}

bool answer_read(import_job *job, const char *origin, const pl_buffer *text, metric_set *metrics,
                 pl_error *err)
{
    const char *start = text->size ? text->bytes : "";
    cursor c = { job, origin, start, start, start + text->size, metrics, .err = err };
    /* Pages may have been saved one after another. */
    for (bool list; (list = take(&c, '[')) || take(&c, '{');)
        if (!(list ? read_result(&c) : read_members(&c, true)))
            return false;
    return (c.has_result && c.at == c.end) ||
           fail_here(&c, "expected an answer of Prometheus's query_range, ",
                     "{\"data\": {\"result\": [...]}}");
}

void metric_set_clear(metric_set *metrics)
{
    PL_EACH (series, metrics->series) {
        free(series->name);
        free(series->target);
        free(series->points.items);
    }
    free(metrics->series.items);
    pl_index_clear(&metrics->names);
    *metrics = (metric_set){ 0 };
}
