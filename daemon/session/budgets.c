#include "daemon/session/budgets.h"

#include <math.h>
#include <string.h>

#include "store/base/buffer.h"

#define BACK_UNDER 0.9            /* of the budget, so that hovering at it is one episode */
#define RECOVERY_SHARE (1.0 / 16) /* of the run so far, that it must stay there */
enum { MAX_BUDGETS = 512 };

budget *budgets_find(const budget_list *budgets, const char *series)
{
    PL_EACH (known, *budgets)
        if (!strcmp(known->series, series))
            return known;
    return NULL;
}

budget *budgets_set(budget_list *budgets, const char *series, double limit)
{
    budget *found = budgets_find(budgets, series);
    if (!found && budgets->count < MAX_BUDGETS) {
        PL_PUSH(*budgets, (budget){ .series = pl_strdup(series) });
        found = &PL_LAST(*budgets);
    }
    if (found)
        found->limit = limit;
    return found;
}

bool budgets_await_snapshot(const budget_list *budgets)
{
    PL_EACH (b, *budgets)
        if (b->awaits_snapshot)
            return true;
    return false;
}

void budget_note_high(budget *b, double time_s)
{
    if (b->over_at_s)
        b->longest_gap_s = fmax(b->longest_gap_s, time_s - b->over_at_s);
    b->over_at_s = time_s;
}

/* One large level in a rotation is one episode, not one for each time that it is loaded. */
static bool has_recovered(const budget *b, double time_s)
{
    return !b->awaits_snapshot &&
           time_s - b->over_at_s > fmax(RECOVERY_SHARE * time_s, 4 * b->longest_gap_s);
}

bool budget_changes(budget *b, const pl_measures *measures, double time_s)
{
    PL_EACH (measure, *measures) {
        if (strcmp(measure->name, b->series) != 0)
            continue;
        bool high = measure->value > (b->broken ? BACK_UNDER : 1) * b->limit;
        if (high)
            budget_note_high(b, time_s);
        if (high == b->broken || (!high && !has_recovered(b, time_s)))
            return false;
        b->broken = !b->broken;
        b->value = measure->value;
        b->unit = measure->unit;
        return true;
    }
    return false;
}

char *budget_describe(const budget *b, const char *name, const char *largest_stacks)
{
    pl_buffer text = { 0 };
    pl_buffer_add_text(&text, name);
    if (isnan(b->value))
        pl_buffer_add_text(&text, " went");
    else
        pl_buffer_printf(&text, " is at %s,", pl_amount(b->value, b->unit).text);
    pl_buffer_printf(&text, " %s its budget of %s", b->broken ? "over" : "back under",
                     pl_amount(b->limit, b->unit).text);
    if (largest_stacks)
        pl_buffer_printf(&text, "; its largest stacks are %s", largest_stacks);
    return pl_buffer_take(&text);
}

void budgets_clear(budget_list *budgets)
{
    PL_EACH (known, *budgets)
        free(known->series);
    PL_CLEAR(*budgets);
}
