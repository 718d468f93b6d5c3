/* The table that users of UMDH know: for each trace, how many of its addresses each snapshot
 * shares with the last one. */

#include "report/render/sections/sections.h"
#include "report/text/wording.h"

#define MOST_SNAPSHOTS 8

typedef enum { INCREASING, VARIABLE, STATIC, NONE_SHARED } pattern;

typedef struct {
    const pl_stack *stack;
    const suspect *suspect; /* or NULL */
    pattern pattern;
    int64_t bytes;
} trace;

typedef PL_LIST(trace) trace_list;

static pattern pattern_of(const pl_stack *stack)
{
    bool rises = false, falls = false;
    for (size_t i = 1; i < stack->shared_with_last.count; i++) {
        const int64_t *shared = &stack->shared_with_last.items[i];
        rises |= shared[0] > shared[-1];
        falls |= shared[0] < shared[-1];
    }
    if (falls || rises)
        return falls ? VARIABLE : INCREASING;
    return stack->shared_with_last.items[0] ? STATIC : NONE_SHARED;
}

static int most_telling_first(const void *left, const void *right)
{
    const trace *a = left, *b = right;
    if (a->suspect != b->suspect)
        return a->suspect && b->suspect ? PL_ORDER(a->suspect, b->suspect) : a->suspect ? -1 : 1;
    if (a->pattern != b->pattern)
        return PL_ORDER(a->pattern, b->pattern);
    return a->bytes != b->bytes ? PL_ORDER(b->bytes, a->bytes) : PL_ORDER(a->stack, b->stack);
}

static trace_list list_traces(const findings *found)
{
    const pl_profile *profile = &found->recording->profile;
    const suspect **suspects = pl_alloc(profile->stacks.count, sizeof *suspects);
    PL_EACH (s, found->suspects)
        PL_EACH (stack, s->stacks)
            suspects[*stack] = s;
    trace_list traces = { 0 };
    PL_EACH (stack, profile->stacks)
        if (stack->shared_with_last.count + 1 == profile->snapshots.count &&
            stack->shared_with_last.count)
            PL_PUSH(traces,
                    (trace){ stack, suspects[stack - profile->stacks.items], pattern_of(stack),
                             pl_stack_usage_at(stack, stack->shared_with_last.count).bytes });
    free(suspects);
    PL_SORT(traces, most_telling_first);
    return traces;
}

/* Spreads the columns over the snapshots before the last. */
static size_t snapshot_of_column(size_t column, size_t columns, size_t earlier)
{
    return columns > 1 ? column * (earlier - 1) / (columns - 1) : 0;
}

static void add_trace(document *d, const trace *t, size_t columns)
{
    static const char *const patterns[] = { "increasing", "variable", "static", "none shared" };
    const pl_stack *stack = t->stack;
    size_t earlier = stack->shared_with_last.count;
    document_add_cell(d, TONE_PLAIN, stack->label);
    for (size_t i = 0; i < columns; i++)
        document_add_cell(
            d, TONE_PLAIN,
            pl_count(stack->shared_with_last.items[snapshot_of_column(i, columns, earlier)]).text);
    document_add_cell(d, TONE_PLAIN, pl_count(pl_stack_usage_at(stack, earlier).blocks).text);
    document_add_cell(d, TONE_PLAIN, pl_bytes(t->bytes).text);
    document_add_cell(d, TONE_PLAIN, earlier > 1 ? patterns[t->pattern] : "");
    document_add_cell(d, t->suspect ? tone_of_suspect(t->suspect) : TONE_PLAIN,
                      t->suspect ? wording_suspect_verdict(t->suspect) : "");
    document_add_cell(d, TONE_QUIET,
                      stack->ambiguous         ? "id of several stacks"
                      : t->pattern == VARIABLE ? "address reuse"
                                               : "");
}

void section_shared_addresses(document *d, const findings *found, size_t most)
{
    PL_AUTO trace_list traces = list_traces(found);
    if (!traces.count)
        return;
    size_t earlier = traces.items->stack->shared_with_last.count;
    size_t columns = PL_MIN(earlier, MOST_SNAPSHOTS), counts[NONE_SHARED + 1] = { 0 };
    document_heading(d, "Addresses that each snapshot shares with the last");
    document_add_column(d, "Trace");
    for (size_t i = 0; i < columns; i++)
        document_add_column(d, "%s>%zu & %zu", i && i + 1 < columns ? "~" : "",
                            snapshot_of_column(i, columns, earlier) + 1, earlier + 1);
    document_add_columns(d, ">Blocks|~>Holds|Pattern|Verdict|Caution");
    PL_EACH (t, traces) {
        counts[t->pattern]++;
        if (t < traces.items + most)
            add_trace(d, t, columns);
    }
    document_end_table(d);
    if (earlier > 1)
        document_line(d, TONE_QUIET,
                      "Of %s, %s increasing, %s variable and %s unchanging. Blocks that live on"
                      " can only make a count rise, so a fall shows addresses being reused.",
                      phrase_count(traces.count, "trace").text, pl_count(counts[INCREASING]).text,
                      pl_count(counts[VARIABLE]).text,
                      pl_count(counts[STATIC] + counts[NONE_SHARED]).text);
}
