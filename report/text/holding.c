#include "report/text/holding.h"

#include <math.h>
#include <string.h>

#include "report/stacks/holding.h"
#include "report/stats/thresholds.h"
#include "report/text/wording.h"
#include "store/base/text.h"

enum { MOST_PATHS = 3, MOST_SHARES = 4 };

static void add_maker(pl_buffer *out, const suspect *s)
{
    PL_AUTO char *source =
        s->frames.count ? wording_source(&s->frames.items[s->headline_frame].source) : NULL;
    PL_AUTO char *function = wording_function(s);
    PL_AUTO char *place =
        source && *source ? wording_place(function, source) : wording_suspect_place(s);
    pl_buffer_printf(out, ", made in %s", place);
}

char *wording_holder(const suspect *s)
{
    const pl_holder *lead = holding_lead(s);
    if (!lead || !lead->path || lead->kind == PL_HOLDER_LOST)
        return NULL;
    const char *how = lead->kind == PL_HOLDER_CYCLE       ? "lost in a"
                      : lead->kind == PL_HOLDER_UNCERTAIN ? "perhaps held by"
                                                          : "held by";
    const char *by = lead->variable ? lead->variable : lead->path,
               *arrow = lead->variable ? NULL : strstr(by, " -> ");
    return pl_format("%s %.*s", how, (int)(arrow ? (size_t)(arrow - by) : strlen(by)), by);
}

char *wording_holding(const suspect *s)
{
    PL_AUTO char *holder = wording_holder(s);
    if (!holder)
        return NULL;
    const char *type = s->marks.type;
    pl_buffer out = { 0 };
    if (type && pl_ends_with(type, "[]"))
        pl_buffer_printf(&out, "arrays of %.*s, ", (int)(strlen(type) - strlen("[]")), type);
    else if (type)
        pl_buffer_printf(&out, "%s objects, ", type);
    pl_buffer_add_text(&out, holder);
    add_maker(&out, s);
    return pl_buffer_take(&out);
}

static phrase percent(const suspect *s, int64_t bytes)
{
    double share = 100.0 * (double)bytes / (double)s->marks.bytes;
    return share < 1 ? phrase_of("Under 1%%")
                     : phrase_of("%.0f%%", bytes < s->marks.bytes ? fmin(share, 99) : share);
}

pl_strings wording_holders(const suspect *s)
{
    static const char *const forms[] = {
        [PL_HOLDER_HELD] = "%s is held by %s",
        [PL_HOLDER_UNCERTAIN] =
            "%s may be held by %s (uncertain: one word points to it, which may be stale)",
        [PL_HOLDER_CYCLE] = "%s is kept by a %s",
    };
    pl_strings lines = { 0 };
    if (s->marks.lost_bytes)
        PL_PUSH(lines, pl_format("%s is lost: no variable leads to it",
                                 percent(s, s->marks.lost_bytes).text));
    size_t paths = 0;
    PL_EACH (holder, s->marks.holders)
        if (holder->kind != PL_HOLDER_LOST && holder->path && paths < MOST_PATHS &&
            (double)holder->bytes >= SMALL_SHARE * (double)s->marks.bytes) {
            PL_PUSH(lines,
                    pl_format(forms[holder->kind], percent(s, holder->bytes).text, holder->path));
            paths++;
        }
    return lines;
}

char *wording_shares(const suspect_shares *shares, pl_unit unit)
{
    pl_buffer out = { 0 };
    for (size_t i = 0; i < shares->count && i < MOST_SHARES; i++) {
        PL_AUTO char *function = pl_frame_name(&shares->items[i].frame),
                     *place = wording_place(function, NULL);
        pl_buffer_printf(&out, "%s%s (%s)", i ? ", " : "", place,
                         pl_amount((double)shares->items[i].bytes, unit).text);
    }
    if (shares->count > MOST_SHARES)
        pl_buffer_printf(&out, " and %zu more", shares->count - MOST_SHARES);
    return pl_buffer_take(&out);
}
