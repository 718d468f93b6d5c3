#include "probes/import/table/subjects.h"

#define MAX_LISTED_BYTES 500
/* Without a clock, up to so many processes that take turns are noticed. */
#define MOST_UNTIMED_SUBJECTS 4
/* How much more neighbours must differ than the rows that start each turn. */
#define MIXED_RATIO 8
#define LEAST_TURNS 5

typedef struct {
    const char *cell;
    bool identifies, names, is_label;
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
    return distinct > 1 && (c->texts || t->layout.tool ||
                            (distinct < t->lines.count && distinct <= IMPORT_MAX_SERIES));
}

/* Names, then PIDs. A process may change its name, so beside a PID the name only describes it. */
static key_cursors open_keys(const table *t, const column *label)
{
    key_cursors keys = { 0 };
    bool has_pid = false, always_named = t->layout.tool && !t->layout.tool->omits_only_subject;
    PL_EACH (key, t->columns.keys)
        has_pid |= (*key)->meaning.kind == NAME_PID && groups_rows(t, *key);
    for (int pids = 0; pids <= 1; pids++)
        PL_EACH (key, t->columns.keys) {
            name_kind kind = (*key)->meaning.kind;
            if ((kind == NAME_PID) != pids)
                continue;
            bool groups = groups_rows(t, *key), is_label = *key == label;
            PL_PUSH(keys,
                    (key_cursor){ (*key)->cells.bytes, groups && (kind != NAME_PROCESS || !has_pid),
                                  is_label ? groups && t->layout.kind != LAYOUT_LOG
                                           : groups || (always_named && kind == NAME_PROCESS),
                                  is_label });
        }
    return keys;
}

static void group_rows(const table *t, const column *label, table_subjects *subjects)
{
    key_cursors keys = open_keys(t, label);
    pl_index known = { 0 };
    pl_buffer id = { 0 };
    for (size_t i = 0; i < t->lines.count && subjects->list.count <= IMPORT_MAX_SERIES; i++) {
        id.size = 0;
        pl_buffer_add_text(&id, "");
        PL_EACH (key, keys)
            pl_buffer_add(&id, key->cell, key->identifies ? strlen(key->cell) + 1 : 0);
        subjects->of_row[i] = pl_index_add(&known, id.bytes, id.size);
        if (subjects->of_row[i] == subjects->list.count) {
            pl_buffer name = { 0 };
            const char *what = "";
            PL_EACH (key, keys) {
                if (key->names && *key->cell)
                    pl_buffer_printf(&name, "%s%s", name.size ? " " : "", key->cell);
                what = key->is_label ? key->cell : what;
            }
            PL_PUSH(subjects->list,
                    (subject){ pl_buffer_take(&name), pl_strdup(what), .wanted = true });
        }
        PL_EACH (key, keys)
            key->cell = next_cell(key->cell);
    }
    pl_buffer_clear(&id);
    pl_index_clear(&known);
    free(keys.items);
}

/* Under "Series;Time;Value" it is the rows, not the column, that say what is memory. */
static const column *find_label(const table *t)
{
    const column *label = NULL;
    if (t->columns.memory.count > 1 || t->columns.memory.items[0]->meaning.kind >= NAME_PART)
        return NULL;
    PL_EACH (key, t->columns.keys) {
        name_kind kind = (*key)->meaning.kind;
        if ((kind == NAME_METRIC || kind < NAME_TIME) &&
            (!label || label->meaning.kind != NAME_METRIC || !strcmp(label->name, "name")))
            label = *key;
    }
    return label;
}

static bool fail_listing_labels(const table *t, const table_subjects *subjects, const char *problem,
                                pl_error *err)
{
    pl_buffer list = { 0 };
    PL_EACH (s, subjects->list) {
        char *item = pl_format(" '%.80s'", *s->label ? s->label : s->name);
        if (list.size < MAX_LISTED_BYTES && !(list.size && strstr(list.bytes, item)))
            pl_buffer_add_text(&list, item);
        free(item);
    }
    pl_input_fail_at(t->in, t->lines.items[0], err, "%s. The rows have%s", problem, list.bytes);
    pl_buffer_clear(&list);
    return false;
}

/* --column picks labels by whole name, else by part; failing that, it picks processes. */
static bool pick_named_rows(const table *t, table_subjects *subjects, pl_error *err)
{
    bool *named = pl_alloc(subjects->list.count, sizeof *named), any_named = false, ok = true;
    PL_EACH (wanted, t->columns.wanted_rows) {
        bool found = false;
        for (int pass = 0; pass < 3 && !found; pass++)
            for (size_t i = 0; i < subjects->list.count; i++) {
                subject *s = &subjects->list.items[i];
                if (name_matches(pass < 2 ? s->label : s->name, *wanted, pass))
                    found = *(pass < 2 ? &s->picked : &named[i]) = true;
                any_named |= named[i];
            }
        if (!found && ok) {
            char *problem = pl_format("--column '%s' matches no readings", *wanted);
            ok = t->layout.kind == LAYOUT_LOG || *subjects->list.items->label
                     ? fail_listing_labels(t, subjects, problem, err)
                     : columns_fail_unmatched(&t->layout, t->in, *wanted, err);
            free(problem);
        }
    }
    for (size_t i = 0; i < subjects->list.count; i++)
        subjects->list.items[i].wanted = named[i] || !any_named;
    free(named);
    return ok;
}

/* Labels that name no memory may be those of pods or programs, as in a dashboard's legend. */
static bool labels_are_subjects(const table *t, const table_subjects *subjects, bool any_memory)
{
    bool all_possible = true, any_likely = false, any_against = false;
    PL_EACH (s, subjects->list) {
        subject_likelihood likelihood = name_as_subject(s->label, &s->meaning);
        all_possible &= likelihood != SUBJECT_NO || s->meaning.kind == NAME_PART;
        any_likely |= likelihood == SUBJECT_LIKELY;
        any_against |=
            s->meaning.kind == NAME_OTHER || strcmp(s->label, subjects->list.items->label) != 0;
    }
    if (t->layout.kind == LAYOUT_LOG || t->layout.tool)
        return !t->layout.tool; /* whatever --pattern finds is wanted */
    return (all_possible && any_likely) ||
           (!any_memory && (!any_against || t->columns.memory.items[0]->picked));
}

static bool choose_labels(const table *t, table_subjects *subjects, pl_error *err)
{
    bool any_picked = false, any_resident = false, any_wanted = false;
    PL_EACH (s, subjects->list) {
        s->meaning = tool_interpret(t->layout.tool, t->layout.unit, s->label);
        any_picked |= s->picked;
        any_resident |= s->meaning.kind == NAME_MEMORY && s->meaning.is_resident;
    }
    const column *values = t->columns.memory.items[0];
    const char *cell = values->cells.bytes;
    for (size_t i = 0; i < t->lines.count; i++, cell = next_cell(cell))
        subjects->list.items[subjects->of_row[i]].has_unit |=
            values->meaning.unit.known || strpbrk(cell, "BbKkMmGg");
    name_kind best = NAME_UNKNOWN;
    PL_EACH (s, subjects->list) {
        name_refine(&s->meaning, s->has_unit, any_resident);
        best = PL_MAX(best, s->meaning.kind);
    }
    subjects->labels_decide = !labels_are_subjects(t, subjects, name_is_memory(best));
    pl_index labels = { 0 };
    PL_EACH (s, subjects->list) {
        if (subjects->labels_decide)
            s->label_number = pl_index_add(&labels, s->label, strlen(s->label));
        s->wanted &= any_picked ? s->picked
                                : !subjects->labels_decide || name_is_shown(s->meaning.kind, best);
        any_wanted |= s->wanted;
    }
    pl_index_clear(&labels);
    return any_wanted ||
           fail_listing_labels(
               t, subjects, "no label is known to be memory in use; pick one with --column", err);
}

bool subjects_find(const table *t, table_subjects *subjects, pl_error *err)
{
    const column *label = find_label(t);
    subjects->of_row = pl_alloc(t->lines.count, sizeof *subjects->of_row);
    group_rows(t, label, subjects);
    if (subjects->list.count * t->columns.memory.count > IMPORT_MAX_SERIES)
        return pl_fail(err, "%s: more than %d series, the limit", pl_input_name(t->in),
                       IMPORT_MAX_SERIES);
    return pick_named_rows(t, subjects, err) && (!label || choose_labels(t, subjects, err));
}

/* A subject's rows, in turns: those of one moment, or a fixed number of them. */
typedef struct {
    size_t rows, turns;
    double first_s, last_s, previous_s;
    double previous, turn_start;
    double within, between; /* sums of the changes */
} turn_sums;

static size_t find_mixed_row(const table *t, const table_subjects *subjects, const double *times_s,
                             const double *amounts, size_t rows_in_turn)
{
    turn_sums *sums = pl_alloc(subjects->list.count, sizeof *sums);
    for (size_t i = 0; i < t->lines.count; i++) {
        turn_sums *s = &sums[subjects->of_row[i]];
        s->first_s = s->rows++ ? s->first_s : times_s[i];
        s->last_s = times_s[i];
    }
    size_t *seen = pl_alloc(subjects->list.count, sizeof *seen), mixed = SIZE_MAX;
    for (size_t i = 0; i < t->lines.count; i++) {
        turn_sums *s = &sums[subjects->of_row[i]];
        if (!(amounts[i] > 0) || !subjects->list.items[subjects->of_row[i]].wanted)
            continue;
        size_t place = seen[subjects->of_row[i]]++;
        double mean_step_s = fabs(s->last_s - s->first_s) / (double)s->rows;
        if (rows_in_turn ? place % rows_in_turn
                         : place && fabs(times_s[i] - s->previous_s) < mean_step_s / 2) {
            s->within += fabs(amounts[i] - s->previous);
        } else {
            s->between += s->turns++ ? fabs(amounts[i] - s->turn_start) : 0;
            s->turn_start = amounts[i];
        }
        s->previous = amounts[i];
        s->previous_s = times_s[i];
    }
    for (size_t i = t->lines.count; i-- > 0;) {
        const turn_sums *s = &sums[subjects->of_row[i]];
        double others = (double)(seen[subjects->of_row[i]] - s->turns);
        if (s->turns >= LEAST_TURNS && 2 * others >= (double)s->turns &&
            s->within / others > MIXED_RATIO * s->between / (double)s->turns)
            mixed = i;
    }
    free(seen);
    free(sums);
    return mixed;
}

bool subjects_check_unmixed(const table *t, const table_subjects *subjects, const double *times_s,
                            const double *amounts, pl_error *err)
{
    size_t mixed = SIZE_MAX;
    if (t->imp->options->subject_column || t->columns.cycle)
        return true;
    if (t->columns.time)
        mixed = find_mixed_row(t, subjects, times_s, amounts, 0);
    for (size_t n = 2; !t->columns.time && n <= MOST_UNTIMED_SUBJECTS && mixed == SIZE_MAX; n++)
        mixed = find_mixed_row(t, subjects, times_s, amounts, n);
    return mixed == SIZE_MAX ||
           pl_input_fail_at(t->in, t->lines.items[mixed], err,
                            "the rows alternate between several processes. %s; if there is only "
                            "one, give --subject-column none",
                            t->layout.kind == LAYOUT_LOG
                                ? "Log their names, or give a --pattern with (?<subject>...)"
                                : "Name the column that tells them apart with --subject-column");
}

void subjects_clear(table_subjects *subjects)
{
    PL_EACH (s, subjects->list) {
        free(s->name);
        free(s->label);
    }
    free(subjects->list.items);
    free(subjects->of_row);
}
