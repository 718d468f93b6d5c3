/* JSON objects as rows, with their keys as columns: one to a line, or in lists. */
#include <jansson.h>
#include <stdio.h>

#include "probes/import/table/table.h"

#define MAX_VALUE_BYTES ((size_t)64 << 20) /* Jansson's tree takes ten times as much */
#define MAX_KEYS 1000
#define MAX_NAME_BYTES 200
/* The start of an object that holds a list of timed objects, and so stands for that list. */
#define WRAPPER "\\A\\{[^{}]*\\[\\s*(?=\\{[^{}]*\"time(stamp)?\")"

/* {"memory": {"rss": 1}} gives "memory.rss". */
static void flatten(json_t *object, const char *prefix, json_t *flat)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        PL_AUTO char *name = pl_format("%s%s%s", prefix, *prefix ? "." : "", key);
        if (json_is_object(value) && strlen(name) < MAX_NAME_BYTES)
            flatten(value, name, flat);
        else
            json_object_set(flat, name, value);
    }
}

static void add_row(table *t, json_t *nested)
{
    json_t *object = json_object(), *value;
    flatten(nested, "", object);
    const char *key;
    /* The columns are chosen from the first rows, so later keys cannot join them. */
    if (!t->sample.count)
        json_object_foreach (object, key, value)
            if (t->names.count < MAX_KEYS && !pl_strings_has(&t->names, key))
                pl_strings_add(&t->names, key);
    row r = { 0 };
    PL_EACH (name, t->names) {
        char digits[32] = "";
        value = json_object_get(object, *name);
        if (json_is_real(value))
            snprintf(digits, sizeof digits, "%.15e", json_real_value(value));
        if (json_is_integer(value))
            snprintf(digits, sizeof digits, "%lld", json_integer_value(value));
        const char *cell = json_is_string(value) ? json_string_value(value) : digits;
        row_add_cell(&r, cell, strlen(cell));
    }
    reader_add(t, r, t->reader.text_line + 1);
    json_decref(object);
}

static void advance(row_reader *reader, size_t size)
{
    while (size--)
        reader->text_line += reader->text.bytes[reader->text_read++] == '\n';
}

/* The file is read whole, since dotnet-counters writes a night on one line. */
bool json_reader_take(table *t)
{
    row_reader *reader = &t->reader;
    if (!reader->text.size && !pl_input_read_all(t->in, &reader->text, t->err))
        return false;
    const char *at = reader->text.bytes + reader->text_read;
    size_t between = strcspn(at, "{"), left = reader->text.size - reader->text_read - between;
    PL_AUTO char *text = row_plain_text(at, between);
    line_find_time(text, strlen(text), &reader->time);
    advance(reader, between);
    const regex_span *wrapper = regex_search_start(WRAPPER, at + between);
    reader->at_end = !left;
    if (wrapper || !left) {
        advance(reader, wrapper ? wrapper->size : 0);
        return true;
    }
    json_error_t error;
    json_auto_t *object =
        json_loadb(at + between, PL_MIN(left, MAX_VALUE_BYTES), JSON_DISABLE_EOF_CHECK, &error);
    /* A file that is still being written may end within an object. */
    if (!object && (size_t)error.position >= left && reader->text_read > between)
        return reader->at_end = true;
    if (!object)
        return TABLE_FAIL(t, reader->text_line + PL_MAX(error.line, 1),
                          "expected JSON, in objects of up to 64 MiB: %s", error.text);
    add_row(t, object);
    advance(reader, error.position);
    return true;
}
