/* Jansson's tree of a fleet takes ten times the text's memory, and most of the time allowed. So the
 * levels down to the points are stepped through here, and Jansson reads every other value. */
#include "probes/import/prometheus/response.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#define MAX_POINTS 50000000
#define MAX_VALUE_BYTES ((size_t)1 << 20)

typedef struct {
    importer *imp;
    const char *origin;
    const char *start, *at, *end;
    metric_set *metrics;
    json_t *labels; /* of the series under way, as are the points */
    pl_readings points;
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
    while (*c->at == ' ' || *c->at == '\n' || *c->at == '\t' || *c->at == '\r')
        c->at++;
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
        fail_here(c, "a value other than the series is larger than 1 MiB, the limit", "");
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
static bool take_number(cursor *c, double *number)
{
    bool quoted = take(c, '"');
    char *end;
    *number = strtod(c->at, &end);
    bool found = end > c->at;
    c->at = end;
    if (!found && !quoted && !strncmp(c->at, "null", 4)) {
        *number = NAN;
        c->at += 4;
        return true;
    }
    return found && (!quoted || take(c, '"'));
}

typedef bool item_reader(cursor *c);
typedef bool member_reader(cursor *c, const char *key);

/* After the opening bracket. */
static bool read_items(cursor *c, item_reader *read)
{
    if (take(c, ']'))
        return true;
    do {
        if (!read(c))
            return false;
    } while (take(c, ','));
    return take(c, ']') || fail_here(c, "expected JSON: ',' or ']'", "");
}

/* After the opening brace. */
static bool read_members(cursor *c, member_reader *read)
{
    if (take(c, '}'))
        return true;
    do {
        json_t *key = take_value(c);
        bool ok = key && (json_is_string(key) && take(c, ':')
                              ? read(c, json_string_value(key))
                              : fail_here(c, "expected JSON: a key and ':'", ""));
        json_decref(key);
        if (!ok)
            return false;
    } while (take(c, ','));
    return take(c, '}') || fail_here(c, "expected JSON: ',' or '}'", "");
}

static bool read_point(cursor *c)
{
    double time_s, value;
    if (!take(c, '[') || !take_number(c, &time_s) || !(time_s >= 0 && time_s < 1e13) ||
        !take(c, ',') || !take_number(c, &value) || !take(c, ']'))
        return fail_here(c, "expected [<time>, \"<number>\"]",
                         c->at < c->end ? "" : ", but the answer is cut short");
    time_s /= time_s > 1e11 ? 1000 : 1; /* JavaScript's milliseconds */
    if (fabs(value) < 1e30)
        PL_PUSH(c->points, (pl_reading){ time_s, value, PL_NO_CYCLE, false });
    return ++c->metrics->points <= MAX_POINTS ||
           fail_here(c, "more than 50 million points, the limit", "");
}

static bool read_series_member(cursor *c, const char *key)
{
    if (!strcmp(key, "values") && take(c, '['))
        return read_items(c, read_point);
    if (!strcmp(key, "value"))
        return fail_here(c, "expected query_range's \"values\"; an instant query has no history",
                         "");
    json_t *value = take_value(c);
    bool ok = value;
    if (!strcmp(key, "metric") && !c->labels)
        c->labels = value;
    else
        json_decref(value);
    return ok;
}

static bool read_series(cursor *c)
{
    c->points.count = 0;
    c->labels = NULL;
    bool ok = take(c, '{')
                  ? read_members(c, read_series_member)
                  : fail_here(c, "expected a series, {\"metric\": ..., \"values\": ...}", "");
    if (ok) {
        pl_readings *known = &series_of(c->metrics, c->labels)->points;
        double known_until_s = known->count ? PL_LAST(*known).time_s : -INFINITY;
        PL_EACH (point, c->points)
            if (point->time_s > known_until_s)
                PL_PUSH(*known, *point);
    }
    json_decref(c->labels);
    return ok && (c->metrics->series.count <= IMPORT_MAX_SERIES ||
                  fail_here(c, "more than 20,000 series, the limit", ""));
}

static bool read_data_member(cursor *c, const char *key)
{
    if (!strcmp(key, "result") && take(c, '[')) {
        c->has_result = true;
        return read_items(c, read_series);
    }
    json_t *value = take_value(c);
    const char *warning = json_string_value(json_array_get(value, 0));
    if (!strcmp(key, "warnings") && warning)
        importer_note(c->imp, "Prometheus warns: %s", warning);
    bool ok = value && (strcmp(key, "error") != 0 || !json_is_string(value) ||
                        pl_fail(c->err, "%s: Prometheus answered with an error: %s", c->origin,
                                json_string_value(value)));
    json_decref(value);
    return ok;
}

static bool read_response_member(cursor *c, const char *key)
{
    return !strcmp(key, "data") && take(c, '{') ? read_members(c, read_data_member)
                                                : read_data_member(c, key);
}

/* Pages may have been saved one after another, and jq may have cut the list out of each. */
static bool read_responses(cursor *c)
{
    for (bool list; (list = take(c, '[')) || take(c, '{');) {
        c->has_result |= list;
        if (!(list ? read_items(c, read_series) : read_members(c, read_response_member)))
            return false;
    }
    return (c->has_result && c->at == c->end) ||
           fail_here(c, "expected an answer of Prometheus's query_range, ",
                     "{\"data\": {\"result\": [...]}}");
}

bool response_read(importer *imp, const char *origin, const pl_buffer *text, metric_set *metrics,
                   pl_error *err)
{
    const char *start = text->size ? text->bytes : "";
    cursor c = { imp, origin, start, start, start + text->size, metrics, .err = err };
    bool ok = read_responses(&c);
    free(c.points.items);
    return ok;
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
