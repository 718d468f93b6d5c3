/* JSON objects as rows, with their keys as columns: one to a line, or in lists. */
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "probes/import/table/reader.h"

#define MAX_VALUE_BYTES ((size_t)64 << 20) /* Jansson's tree takes ten times as much */
#define MAX_KEYS 1000
#define MAX_NAME_BYTES 200

typedef struct {
    row_reader base;
    int depth; /* of brackets, at the end of the pending lines */
} json_reader;

/* {"memory": {"rss": 1}} gives "memory.rss". */
static void flatten(json_t *object, const char *prefix, json_t *flat)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        char *name = pl_format("%s%s%s", prefix, *prefix ? "." : "", key);
        if (json_is_object(value) && strlen(name) < MAX_NAME_BYTES)
            flatten(value, name, flat);
        else
            json_object_set(flat, name, value);
        free(name);
    }
}

static void add_row(row_reader *reader, json_t *nested)
{
    json_t *object = json_object();
    flatten(nested, "", object);
    pl_strings *names = &reader->layout->names;
    const char *key;
    json_t *value;
    /* The columns are chosen from the first rows, so later keys cannot join them. */
    if (!reader->layout->sample.count)
        json_object_foreach (object, key, value)
            if (names->count < MAX_KEYS && !pl_strings_has(names, key))
                pl_strings_add(names, key);
    row r = { .line = reader->pending_line };
    PL_EACH (name, *names) {
        char digits[32] = "";
        value = json_object_get(object, *name);
        if (json_is_number(value))
            snprintf(digits, sizeof digits, "%.15e", json_number_value(value));
        if (json_is_integer(value))
            snprintf(digits, sizeof digits, "%lld", json_integer_value(value));
        const char *cell = json_is_string(value) ? json_string_value(value) : digits;
        row_add_cell(&r, cell, strlen(cell));
    }
    reader_add(reader, r);
    json_decref(object);
}

/* An object that holds a list of timed objects stands for that list. */
static void add_rows(row_reader *reader, json_t *value)
{
    const char *key;
    json_t *list = value, *item;
    json_object_foreach (value, key, item)
        list = json_object_get(json_array_get(item, 0), "timestamp") ||
                       json_object_get(json_array_get(item, 0), "time")
                   ? item
                   : list;
    if (json_is_object(list))
        add_row(reader, list);
    for (size_t i = 0; (item = json_array_get(list, i)); i++)
        add_row(reader, item);
}

static int depth_change(const char *line)
{
    int change = 0;
    for (bool quoted = false; *line; line++) {
        quoted ^= *line == '"';
        change += quoted ? 0 : !!strchr("[{", *line) - !!strchr("]}", *line);
        line += *line == '\\' && line[1];
    }
    return change;
}

static bool take_line(row_reader *reader, char *raw, pl_error *err)
{
    json_reader *j = (json_reader *)reader;
    char *line = row_plain_text(raw, strlen(raw)), *start = line;
    if (!reader->pending.size) {
        start = *line == '[' && strchr("{ ", line[1]) ? line : line + strcspn(line, "{");
        line_find_time(line, start - line, &reader->time);
    }
    reader_hold(reader, start);
    j->depth += depth_change(start);
    free(line);
    if (reader->pending.size > MAX_VALUE_BYTES)
        return pl_input_fail(reader->in, err, "a JSON value is larger than 64 MiB, the limit");
    if (j->depth > 0 || !reader->pending.size)
        return true;
    json_error_t error;
    json_t *value = json_loads(reader->pending.bytes, JSON_DISABLE_EOF_CHECK, &error);
    reader->pending.size = j->depth = 0;
    if (!value)
        return pl_input_fail_at(reader->in, reader->pending_line + error.line - 1, err,
                                "expected JSON: %s", error.text);
    add_rows(reader, value);
    json_decref(value);
    return true;
}

row_reader *json_reader_open(void)
{
    return pl_copy(&(json_reader){ .base.take_line = take_line }, sizeof(json_reader));
}
