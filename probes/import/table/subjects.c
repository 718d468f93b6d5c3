#include "probes/import/table/subjects.h"

typedef struct {
    const char *cell;
    bool identifies;
} key_cursor;

typedef PL_LIST(key_cursor) key_cursors;

/* Neither the same in every row nor, like a row's number, new in each. */
static bool groups_rows(const table *t, const column *c)
{
    pl_index seen = { 0 };
    const char *cell = c->cells.bytes;
    for (size_t i = 0; i < t->lines.count && seen.entries.count <= IMPORT_MAX_SERIES;
         i++, cell = next_cell(cell))
        pl_index_add(&seen, cell, strlen(cell));
    size_t distinct = seen.entries.count;
    pl_index_clear(&seen);
    return distinct > 1 &&
           (c->texts || (distinct < t->lines.count && distinct <= IMPORT_MAX_SERIES));
}

/* Names, then PIDs. A process may change its name, so beside a PID the name only describes it. */
static key_cursors open_keys(const table *t)
{
    key_cursors keys = { 0 };
    bool has_pid = false;
    PL_EACH (key, t->columns.keys)
        has_pid |= (*key)->meaning.kind == NAME_PID;
    for (int pids = 0; pids <= 1; pids++)
        PL_EACH (key, t->columns.keys) {
            name_kind kind = (*key)->meaning.kind;
            if ((kind == NAME_PID) == pids && groups_rows(t, *key))
                PL_PUSH(keys,
                        (key_cursor){ (*key)->cells.bytes, kind != NAME_PROCESS || !has_pid });
        }
    return keys;
}

static void join_cells(const key_cursors *keys, bool identifying_only, pl_buffer *text)
{
    text->size = 0;
    pl_buffer_add_text(text, "");
    PL_EACH (key, *keys)
        if (key->identifies || !identifying_only) {
            pl_buffer_add_text(text, text->size ? " " : "");
            pl_buffer_add_text(text, key->cell);
        }
}

static void group_rows(const table *t, table_subjects *subjects)
{
    key_cursors keys = open_keys(t);
    pl_index known = { 0 };
    pl_buffer text = { 0 };
    for (size_t i = 0; i < t->lines.count && subjects->list.count <= IMPORT_MAX_SERIES; i++) {
        join_cells(&keys, true, &text);
        subjects->of_row[i] = pl_index_add(&known, text.bytes, text.size);
        if (subjects->of_row[i] == subjects->list.count) {
            join_cells(&keys, false, &text);
            PL_PUSH(subjects->list,
                    (subject){ pl_strdup(text.bytes), .wanted = true, .decides = true });
        }
        PL_EACH (key, keys)
            key->cell = next_cell(key->cell);
    }
    pl_buffer_clear(&text);
    pl_index_clear(&known);
    free(keys.items);
}

/* Under "Series;Time;Value" it is the rows, not the column, that say what is memory. */
static void pick_memory_rows(table_subjects *subjects)
{
    name_kind best = NAME_UNKNOWN;
    bool any_other = false;
    PL_EACH (s, subjects->list) {
        name_kind kind = name_interpret(s->name).kind;
        best = kind > best ? kind : best;
        any_other |= kind == NAME_OTHER || kind == NAME_VIRTUAL;
    }
    if (best < NAME_PEAK || !any_other)
        return;
    PL_EACH (s, subjects->list) {
        name_kind kind = name_interpret(s->name).kind;
        s->decides = kind == best || kind == NAME_UNKNOWN;
        s->wanted = s->decides || kind == NAME_VIRTUAL;
    }
}

static void take_units_from_names(table_subjects *subjects)
{
    PL_EACH (s, subjects->list) {
        name_meaning meaning = name_interpret(s->name);
        if (meaning.kind >= NAME_PEAK && !meaning.unit.percent)
            s->unit = meaning.unit;
    }
}

static bool pick_named_rows(const table *t, table_subjects *subjects, pl_error *err)
{
    PL_EACH (s, subjects->list)
        s->wanted = false;
    PL_EACH (wanted, t->columns.wanted_rows) {
        bool any = false;
        PL_EACH (s, subjects->list)
            if (name_matches(s->name, *wanted, true))
                any = s->wanted = true;
        if (!any)
            return columns_fail_unmatched(&t->layout, t->in, *wanted, err);
    }
    return true;
}

bool subjects_find(const table *t, table_subjects *subjects, pl_error *err)
{
    subjects->of_row = pl_alloc(t->lines.count, sizeof *subjects->of_row);
    group_rows(t, subjects);
    if (subjects->list.count * t->columns.memory.count > IMPORT_MAX_SERIES)
        return pl_fail(err, "%s: more than %d series, the limit", pl_input_name(t->in),
                       IMPORT_MAX_SERIES);
    bool rows_say_what = t->columns.memory.items[0]->meaning.kind < NAME_PEAK;
    if (rows_say_what)
        take_units_from_names(subjects);
    if (t->columns.wanted_rows.count)
        return pick_named_rows(t, subjects, err);
    if (rows_say_what)
        pick_memory_rows(subjects);
    return true;
}

void subjects_clear(table_subjects *subjects)
{
    PL_EACH (s, subjects->list)
        free(s->name);
    free(subjects->list.items);
    free(subjects->of_row);
}
