#include "probes/import/table/choice.h"

/* A bare number under a name without a unit is taken for a size from here up. */
#define LEAST_BARE_SIZE PL_MIB

/* A part of a name picks the memory among its matches, and not the same process's I/O. */
static bool pick_named(table_columns *columns, const char *wanted)
{
    column_refs found = columns_named(columns, wanted);
    bool any = false, any_memory = false;
    PL_EACH (c, found)
        any_memory |= name_is_memory((*c)->meaning.kind);
    PL_EACH (c, found)
        if (*c != columns->time && !(any_memory && (*c)->meaning.kind == NAME_OTHER)) {
            if (!(*c)->picked)
                PL_PUSH(columns->memory, *c);
            any = (*c)->picked = true;
        }
    free(found.items);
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
static bool choose_panel(const table_layout *layout, const column_refs *candidates,
                         table_columns *columns)
{
    bool from_grafana = !strcmp(layout->names.items[0], "Time"), any_subject = false;
    PL_EACH (c, *candidates) {
        subject_likelihood subject = name_as_subject((*c)->name, &(*c)->meaning);
        bool is_limit = (*c)->meaning.kind == NAME_OTHER && !(*c)->varies;
        if ((*c)->numbers && !is_limit &&
            (!(from_grafana ? looks_like_size(*c) : (*c)->sizes) ||
             (!subject && (*c)->meaning.kind != NAME_PART)))
            return false;
        any_subject |= subject == SUBJECT_LIKELY && (*c)->numbers;
    }
    if (!any_subject || !layout->has_header)
        return false;
    PL_EACH (c, *candidates)
        if ((*c)->meaning.kind != NAME_OTHER || name_as_subject((*c)->name, &(*c)->meaning)) {
            (*c)->meaning = (name_meaning){ .kind = NAME_MEMORY };
            PL_PUSH(columns->memory, *c);
        }
    return true;
}

static void choose_known(const column_refs *candidates, const import_options *options,
                         bool from_tool, table_columns *columns)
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
        name_refine(meaning, (*c)->sizes || options->unit_bytes, any_resident);
        if (meaning->kind == NAME_MEMORY && any_evident && !options->unit_bytes && (*c)->numbers &&
            !has_evident_unit(*c))
            meaning->kind = NAME_UNKNOWN;
        best = PL_MAX(best, meaning->kind);
        best_filled = (*c)->largest ? PL_MAX(best_filled, meaning->kind) : best_filled;
    }
    PL_EACH (c, *candidates) {
        name_kind kind = (*c)->meaning.kind;
        if (name_is_memory(kind) && (from_tool || name_is_shown(kind, best) || kind == best_filled))
            PL_PUSH(columns->memory, *c);
    }
}

static bool numbers_the_rows(const column *c)
{
    return c->numbers > 2 && c->smallest <= 1 && c->rises + 1 == c->numbers &&
           c->largest - c->smallest == (double)c->rises;
}

/* The file's only column of numbers is what the user means, unless its name says otherwise. So is
 * a plain "bytes" beside columns that are no sizes. */
static void choose_sole(const column_refs *candidates, table_columns *columns)
{
    column *sole = NULL;
    size_t numeric = 0, rivals = 0;
    PL_EACH (c, *candidates) {
        name_kind kind = (*c)->meaning.kind;
        if (candidates->count > 1 && numbers_the_rows(*c) && !has_evident_unit(*c))
            continue;
        numeric += (*c)->numbers > 0;
        if (!(*c)->numbers || kind == NAME_OTHER || kind == NAME_TIME)
            continue;
        rivals += kind == NAME_AMOUNT || (kind != NAME_PART && has_evident_unit(*c));
        sole = !sole || kind == NAME_AMOUNT ? *c : sole;
    }
    if (sole && (numeric == 1 || (rivals == 1 && sole->meaning.kind == NAME_AMOUNT)))
        PL_PUSH(columns->memory, sole);
}

bool choose_memory(const table_layout *layout, const pl_input *in, const import_options *options,
                   table_columns *columns, pl_error *err)
{
    PL_EACH (wanted, options->columns)
        if (layout->kind == LAYOUT_LOG || !pick_named(columns, *wanted))
            PL_PUSH(columns->wanted_rows, *wanted);
    if (columns->wanted_rows.count && !columns->keys.count)
        return columns_fail_unmatched(layout, in, *columns->wanted_rows.items, err);

    column_refs candidates = { 0 };
    PL_EACH (c, columns->all)
        if (!c->kept && c->texts + c->dates + c->clocks + c->durations <= c->numbers)
            PL_PUSH(candidates, c);
    if (layout->kind == LAYOUT_LOG)
        PL_PUSH(columns->memory, &columns->all.items[LOG_SIZE_COLUMN]);
    if (!columns->memory.count && (layout->tool || !choose_panel(layout, &candidates, columns)))
        choose_known(&candidates, options, layout->tool, columns);
    if (!columns->memory.count)
        choose_sole(&candidates, columns);
    free(candidates.items);
    return columns->memory.count ||
           columns_fail(layout, in, err, "no column is known to be memory in use; %s",
                        layout->tool && layout->tool->advice ? layout->tool->advice
                                                             : "pick one with --column");
}
