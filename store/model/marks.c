#include "store/model/marks.h"

#include <string.h>

#include "store/base/text.h"

enum { MOST_KEPT = 8, MOST_COMPARED = 256 };

static const char *const KINDS[] = { "held", "uncertain", "cycle", "lost" };

void pl_marks_add_holder(pl_marks *marks, const pl_holder *holder)
{
    PL_EACH (same, marks->holders)
        if (same->kind == holder->kind &&
            !strcmp(same->path ? same->path : "", holder->path ? holder->path : "")) {
            same->referrer = holder->bytes > same->bytes ? holder->referrer : same->referrer;
            same->bytes += holder->bytes;
            return;
        }
    if (marks->holders.count >= MOST_COMPARED)
        pl_marks_keep_largest(marks);
    PL_PUSH(marks->holders,
            (pl_holder){ holder->kind, pl_strdup(holder->path), pl_strdup(holder->variable),
                         holder->bytes, holder->referrer });
}

void pl_marks_add(pl_marks *sum, const pl_marks *more)
{
    if (more->type && (!sum->type || more->bytes > sum->bytes))
        pl_replace(&sum->type, more->type);
    sum->bytes += more->bytes;
    sum->lost_bytes += more->lost_bytes;
    PL_EACH (loss, more->losses)
        PL_PUSH(sum->losses, *loss);
    PL_EACH (holder, more->holders)
        pl_marks_add_holder(sum, holder);
}

static int largest_first(const void *a, const void *b)
{
    const pl_holder *x = a, *y = b;
    return x->bytes != y->bytes ? PL_ORDER(y->bytes, x->bytes)
                                : strcmp(x->path ? x->path : "", y->path ? y->path : "");
}

static void keep_first(pl_marks *marks, size_t count)
{
    for (; marks->holders.count > count; marks->holders.count--) {
        free(PL_LAST(marks->holders).path);
        free(PL_LAST(marks->holders).variable);
    }
}

void pl_marks_keep_largest(pl_marks *marks)
{
    PL_SORT(marks->holders, largest_first);
    keep_first(marks, MOST_KEPT);
}

void pl_marks_clear(pl_marks *marks)
{
    keep_first(marks, 0);
    free(marks->holders.items);
    free(marks->losses.items);
    free(marks->type);
    *marks = (pl_marks){ 0 };
}

const char *pl_holder_kind_name(pl_holder_kind kind)
{
    return KINDS[kind];
}

pl_holder_kind pl_holder_kind_named(const char *name)
{
    int position = pl_name_position(name, KINDS, PL_COUNT(KINDS));
    return position < 0 ? PL_HOLDER_HELD : (pl_holder_kind)position;
}
