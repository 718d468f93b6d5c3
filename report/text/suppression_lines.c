#include "report/text/suppression_lines.h"

#include <string.h>

#include "report/stats/thresholds.h"
#include "store/model/frames.h"

/* Takes over the name. */
static void add_suppression(pl_buffer *lines, const char *kind, char *name)
{
    for (char *c = name; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = '*';
    pl_buffer_printf(lines, "%s%s:^%s$", lines->size ? "\n" : "", kind, name);
    free(name);
}

static bool is_in_another(const pl_shown_frame *frame, const suspect *s, const suspect_list *all)
{
    PL_EACH (other, *all)
        for (size_t i = 0; i < other->frames.count && other->trend.verdict != PL_BOUNDED; i++)
            if (strcmp(other->id, s->id) != 0 &&
                suspect_frames_are_one(frame, &other->frames.items[i]))
                return true;
    return false;
}

static bool shares_its_function(const suspect *s, const suspect_list *all)
{
    PL_EACH (other, *all)
        if (other->frames.count && other->trend.verdict != PL_BOUNDED &&
            strcmp(other->id, s->id) != 0 &&
            suspect_frames_are_one(&s->frames.items[s->headline_frame],
                                   &other->frames.items[other->headline_frame]))
            return true;
    return false;
}

/* A line for each of the variables that between them hold nearly all of it; or NULL. */
static char *suppression_by_holders(const suspect *s)
{
    PL_AUTO pl_buffer lines = { 0 };
    PL_AUTO_OF(pl_index) variables = { 0 };
    double left = 0;
    PL_EACH (holder, s->marks.holders)
        left += (1 - SMALL_SHARE) * (double)holder->bytes;
    PL_EACH (holder, s->marks.holders) {
        if (!holder->variable || left <= 0)
            continue;
        size_t count = variables.entries.count;
        if (pl_index_add(&variables, holder->variable, strlen(holder->variable)) == count)
            add_suppression(&lines, "holder", pl_strdup(holder->variable));
        left -= (double)holder->bytes;
    }
    return lines.size && left <= 0 ? pl_buffer_take(&lines) : NULL;
}

/* A site is the better name where it will do, since it needs no mark. `leak:` is the last resort:
 * it also covers whatever its function comes to call. */
char *suppression_lines(const suspect *s, const suspect_list *all)
{
    if (!s->frames.count)
        return pl_strdup("# no suppression can match a stack without frames");
    bool is_shared = shares_its_function(s, all);
    char *by_holders =
        s->parts.count || is_shared || !s->is_site ? suppression_by_holders(s) : NULL;
    if (by_holders)
        return by_holders;
    const pl_shown_frame *headline = &s->frames.items[s->headline_frame], *caller = headline;
    while (is_shared && caller <= &PL_LAST(s->frames) &&
           (suspect_frame_is_plumbing(caller) || is_in_another(caller, s, all)))
        caller++;
    pl_buffer lines = { 0 };
    if (is_shared && !s->parts.count && caller <= &PL_LAST(s->frames))
        add_suppression(&lines, "leak", pl_frame_name(caller));
    else if (!s->parts.count)
        add_suppression(&lines, s->is_site ? "site" : "leak", pl_frame_name(headline));
    PL_EACH (part, s->parts)
        add_suppression(&lines, "site", pl_frame_name(&part->frame));
    return pl_buffer_take(&lines);
}
