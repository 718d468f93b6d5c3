/* Which columns hold memory in use. One is judged only if that is known, or the user says so. */
#include "probes/import/table/table.h"

/* A bare number under a name without a unit is taken for a size from here up. */
#define LEAST_BARE_SIZE PL_MIB

/* A part of a name picks the memory among its matches, and not the same process's I/O. */
static bool pick_named(table *t, const char *wanted)
{
    PL_AUTO column_refs found = columns_named(t, wanted);
    bool any = false, any_memory = false;
    PL_EACH (c, found)
        any_memory |= name_is_memory((*c)->meaning.kind);
    PL_EACH (c, found)
        if (*c != t->time && !(any_memory && (*c)->meaning.kind == NAME_OTHER)) {
            if (!(*c)->picked)
                PL_PUSH(t->memory, *c);
            any = (*c)->picked = true;
        }
    return any;
}

static bool looks_like_size(const column *c)
{
    return c->sizes || c->largest >= LEAST_BARE_SIZE;
}

static bool has_evident_unit(const column *c)
{
    return c->meaning.unit.known || c->meaning.from_ps || looks_like_size(c);
}

/* A dashboard's panel has a column for each pod, under any name, and perhaps a line for a limit. */
static bool choose_panel(table *t, const column_refs *candidates)
{
    bool from_grafana = !strcmp(t->names.items[0], "Time"), any_subject = false;
    PL_EACH (c, *candidates) {
        subject_likelihood likelihood = name_as_subject((*c)->name, &(*c)->meaning);
        bool is_limit = (*c)->meaning.kind == NAME_OTHER && !(*c)->varies;
        if ((*c)->numbers && !is_limit &&
            (!(from_grafana ? looks_like_size(*c) : (*c)->sizes) ||
             (!likelihood && (*c)->meaning.kind != NAME_PART)))
            return false;
        any_subject |= likelihood == SUBJECT_LIKELY && (*c)->numbers;
    }
    if (!any_subject || !t->has_header)
        return false;
    PL_EACH (c, *candidates)
        if ((*c)->meaning.kind != NAME_OTHER || name_as_subject((*c)->name, &(*c)->meaning)) {
            (*c)->meaning = (name_meaning){ .kind = NAME_MEMORY };
            PL_PUSH(t->memory, *c);
        }
    return true;
}

static void choose_known(table *t, const column_refs *candidates)
{
    bool any_resident = false, any_evident = false;
    PL_EACH (c, *candidates)
        if ((*c)->meaning.kind == NAME_MEMORY) {
            any_resident |= (*c)->meaning.is_resident;
            any_evident |= has_evident_unit(*c);
        }
    name_kind best = NAME_UNKNOWN, best_filled = NAME_UNKNOWN;
    PL_EACH (c, *candidates) {
        name_meaning *meaning = &(*c)->meaning;
        name_refine(meaning, (*c)->sizes || t->options->unit_bytes, any_resident);
        if (meaning->kind == NAME_MEMORY && any_evident && !t->options->unit_bytes &&
            (*c)->numbers && !has_evident_unit(*c))
            meaning->kind = NAME_UNKNOWN;
        best = PL_MAX(best, meaning->kind);
        best_filled = (*c)->largest ? PL_MAX(best_filled, meaning->kind) : best_filled;
    }
    PL_EACH (c, *candidates) {
        name_kind kind = (*c)->meaning.kind;
        if (name_is_memory(kind) && (t->tool || name_is_shown(kind, best) || kind == best_filled))
            PL_PUSH(t->memory, *c);
    }
}

static bool numbers_the_rows(const column *c)
{
    return c->numbers > 2 && c->smallest <= 1 && c->rises + 1 == c->numbers &&
           c->largest - c->smallest == (double)c->rises;
}

/* The file's only column of numbers is what the user means, unless its name says otherwise. So is
 * a plain "bytes" beside columns that are no sizes. */
static void choose_sole(table *t, const column_refs *candidates)
{
    column *sole = NULL;
    size_t numeric = 0, amounts = 0;
    PL_EACH (c, *candidates) {
        name_kind kind = (*c)->meaning.kind;
        if (candidates->count > 1 && numbers_the_rows(*c) && !has_evident_unit(*c))
            continue;
        numeric += (*c)->numbers > 0;
        if (!(*c)->numbers || kind == NAME_OTHER || kind == NAME_TIME)
            continue;
        amounts += kind == NAME_AMOUNT || (kind != NAME_PART && has_evident_unit(*c));
        sole = !sole || kind == NAME_AMOUNT ? *c : sole;
    }
    if (sole && (numeric == 1 || (amounts == 1 && sole->meaning.kind == NAME_AMOUNT)))
        PL_PUSH(t->memory, sole);
}

/* A perfmon counter and its process's id have the same path up to their own names. */
static void pair_counter_with_pid(table *t, column *counter)
{
    size_t path_size = name_counter_start(counter->name);
    for (column *c = t->columns.items; path_size && !counter->pid && c <= &PL_LAST(t->columns); c++)
        if (c->meaning.kind == NAME_PID && !strncmp(c->name, counter->name, path_size)) {
            counter->pid = c;
            c->kept = true;
        }
}

bool table_choose_memory(table *t)
{
    PL_EACH (wanted, t->options->columns)
        if (t->layout == LAYOUT_LOG || !pick_named(t, *wanted))
            PL_PUSH(t->wanted_rows, *wanted);
    if (t->wanted_rows.count && !t->keys.count)
        return TABLE_REFUSE(t, "--column '%s' matches no readings", *t->wanted_rows.items);

    PL_AUTO column_refs candidates = { 0 };
    PL_EACH (c, t->columns)
        if (!c->kept && c->texts + c->dates + c->clocks + c->durations <= c->numbers)
            PL_PUSH(candidates, c);
    if (t->layout == LAYOUT_LOG)
        PL_PUSH(t->memory, &PL_LAST(t->columns));
    if (!t->memory.count && (t->tool || !choose_panel(t, &candidates)))
        choose_known(t, &candidates);
    if (!t->memory.count)
        choose_sole(t, &candidates);
    bool only_totals = !t->tool && t->sample.count > 1;
    PL_EACH (c, t->memory) {
        (*c)->kept = true;
        pair_counter_with_pid(t, *c);
        only_totals &= (*c)->meaning.may_be_total && !(*c)->varies && !(*c)->picked &&
                       regex_search("(?i)(\\b|_)v?ram(\\b|_)", (*c)->name);
    }
    PL_EACH (c, candidates)
        if (!(*c)->kept && t->memory.count && !t->memory.items[0]->picked &&
            name_is_in_doubt(&(*c)->meaning, (*c)->sizes))
            PL_PUSH(t->doubtful, *c);
    return (t->memory.count && !only_totals) ||
           TABLE_REFUSE(t, "no column is known to be memory in use; %s",
                        t->tool && t->tool->advice ? t->tool->advice : "pick one with --column");
}
