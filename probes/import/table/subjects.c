/* In a long table, which process each row is about, and what it measures. */
#include "probes/import/table/table.h"

/* Neither the same in every row nor, like a row's number, new in each. */
static bool groups_rows(const table *t, const column *c)
{
    PL_AUTO_OF(pl_index) seen = { 0 };
    for (size_t i = 0; i < t->rows.count && seen.entries.count <= IMPORT_MAX_SERIES; i++)
        pl_index_add(&seen, cell_at(c, i), strlen(cell_at(c, i)));
    size_t distinct = seen.entries.count;
    return distinct > 1 &&
           (c->texts || t->tool || (distinct < t->rows.count && distinct <= IMPORT_MAX_SERIES));
}

static void add_subject(table *t, const column_refs *naming, const column *label, size_t row_number)
{
    pl_buffer name = { 0 };
    for (int pids = 0; pids <= 1; pids++)
        PL_EACH (key, *naming)
            if (((*key)->meaning.kind == NAME_PID) == pids && *cell_at(*key, row_number))
                pl_buffer_printf(&name, "%s%s", name.size ? " " : "", cell_at(*key, row_number));
    const char *what = label ? cell_at(label, row_number) : "";
    PL_PUSH(t->subjects, (subject){ pl_buffer_take(&name), pl_strdup(what), .last_row = PL_NONE });
}

/* A process may change its name, so beside a PID the name only describes it. */
static void group_rows(table *t, const column *label)
{
    PL_AUTO column_refs identifying = { 0 }, naming = { 0 };
    bool has_pid = false, always_named = t->tool && !t->tool->omits_only_subject;
    PL_EACH (key, t->keys)
        has_pid |= (*key)->meaning.kind == NAME_PID && groups_rows(t, *key);
    PL_EACH (key, t->keys) {
        bool groups = groups_rows(t, *key), is_process = (*key)->meaning.kind == NAME_PROCESS;
        if (groups && !(is_process && has_pid))
            PL_PUSH(identifying, *key);
        if (*key == label ? groups && t->layout != LAYOUT_LOG
                          : groups || (always_named && is_process))
            PL_PUSH(naming, *key);
    }
    const column *values = t->memory.items[0];
    PL_AUTO_OF(pl_index) known = { 0 };
    PL_AUTO pl_buffer id = { 0 };
    for (size_t i = 0; i < t->rows.count && t->subjects.count <= IMPORT_MAX_SERIES; i++) {
        id.size = 0;
        pl_buffer_add_text(&id, "");
        PL_EACH (key, identifying)
            pl_buffer_add(&id, cell_at(*key, i), strlen(cell_at(*key, i)) + 1);
        if ((t->rows.items[i].subject = pl_index_add(&known, id.bytes, id.size)) ==
            t->subjects.count)
            add_subject(t, &naming, label, i);
        subject *s = subject_at(t, i);
        s->has_unit |= values->meaning.unit.known || strpbrk(cell_at(values, i), "BbKkMmGg");
        uint32_t last = t->rows.items[i].previous = s->last_row;
        s->is_constant = last != PL_NONE && !strcmp(cell_at(values, i), cell_at(values, last)) &&
                         (s->is_constant || t->rows.items[last].previous == PL_NONE);
        s->last_row = (uint32_t)i;
    }
}

/* Under "Series;Time;Value" it is the rows, not the column, that say what is memory. */
static const column *find_label(const table *t)
{
    const column *label = NULL;
    if (t->memory.count > 1 || t->memory.items[0]->meaning.kind >= NAME_PART)
        return NULL;
    PL_EACH (key, t->keys) {
        name_kind kind = (*key)->meaning.kind;
        if ((kind == NAME_METRIC || kind < NAME_TIME) &&
            (!label || label->meaning.kind != NAME_METRIC || !strcmp(label->name, "name")))
            label = *key;
    }
    return label;
}

/* --column picks labels by whole name, else by part; failing that, it picks processes. */
static bool pick_named_rows(const table *t)
{
    bool any_named = false;
    PL_EACH (wanted, t->wanted_rows) {
        bool found = false;
        for (int pass = 0; pass < 3 && !found; pass++)
            PL_EACH (s, t->subjects)
                if (name_matches(pass < 2 ? s->label : s->name, *wanted, pass)) {
                    found = *(pass < 2 ? &s->picked : &s->wanted) = true;
                    any_named |= pass == 2;
                }
        if (!found)
            return TABLE_REFUSE(t, "--column '%s' matches no readings", *wanted);
    }
    PL_EACH (s, t->subjects)
        s->wanted |= !any_named;
    return true;
}

/* Labels that name no memory may be those of pods or programs, as in a dashboard's legend. */
static bool labels_are_subjects(const table *t, bool any_memory)
{
    bool all_possible = true, any_likely = false, any_against = false;
    PL_EACH (s, t->subjects) {
        subject_likelihood likelihood = name_as_subject(s->label, &s->meaning);
        all_possible &= likelihood != SUBJECT_NO || s->meaning.kind == NAME_PART;
        any_likely |= likelihood == SUBJECT_LIKELY;
        any_against |=
            s->meaning.kind == NAME_OTHER || strcmp(s->label, t->subjects.items->label) != 0;
    }
    if (t->layout == LAYOUT_LOG || t->tool)
        return !t->tool; /* whatever --pattern finds is wanted */
    return (all_possible && any_likely) ||
           (!any_memory && (!any_against || t->memory.items[0]->picked));
}

static bool choose_labels(table *t)
{
    bool any_picked = false, any_resident = false, any_wanted = false;
    PL_EACH (s, t->subjects) {
        s->meaning = tool_interpret(t->tool, t->unit, s->label);
        any_picked |= s->picked;
        any_resident |= s->meaning.kind == NAME_MEMORY && s->meaning.is_resident;
    }
    name_kind best = NAME_UNKNOWN;
    PL_EACH (s, t->subjects) {
        name_refine(&s->meaning, s->has_unit, any_resident);
        if (t->tool == &general_log && s->meaning.may_be_total && s->is_constant)
            s->meaning.kind = NAME_OTHER;
        best = PL_MAX(best, s->meaning.kind);
    }
    t->labels_decide = !labels_are_subjects(t, name_is_memory(best));
    PL_AUTO_OF(pl_index) labels = { 0 };
    PL_EACH (s, t->subjects) {
        if (t->labels_decide)
            s->label_number = pl_index_add(&labels, s->label, strlen(s->label));
        s->wanted &=
            any_picked ? s->picked : !t->labels_decide || name_is_shown(s->meaning.kind, best);
        any_wanted |= s->wanted;
    }
    return any_wanted ||
           TABLE_REFUSE(t, "no label is known to be memory in use; pick one with --column");
}

bool table_find_subjects(table *t)
{
    const column *label = find_label(t);
    group_rows(t, label);
    if (t->subjects.count * t->memory.count > IMPORT_MAX_SERIES)
        return pl_fail(t->err, "%s: more than %d series, the limit", pl_input_name(t->in),
                       IMPORT_MAX_SERIES);
    return pick_named_rows(t) && (!label || choose_labels(t));
}
