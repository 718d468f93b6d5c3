/* plateau-holders: marks the blocks of one process. protocol.h describes how it is called. */
#include <stdio.h>

#include "probes/holders/marker/capture.h"
#include "probes/holders/marker/describe.h"
#include "probes/holders/protocol.h"
#include "store/base/json.h"
#include "store/base/os/system.h"

enum { MOST_NAMED = 2000, LEAST_SHARE = 1000 /* one part in this many of a stack's bytes */ };

/* Past this many, the ages of further losses are rounded. */
enum { MOST_EXACT_LOSSES = 100000, ROUNDED_STAMPS = 64 };

typedef struct {
    uint32_t stack;
    pl_marks marks; /* its epochs are stamps */
    int64_t young_bytes;
    int64_t type_bytes;
} stack_sum;

typedef PL_LIST(stack_sum) stack_sums;

static uint32_t stamp_of(const image_block *block)
{
    return (uint32_t)(block->word >> WIRE_STAMP_SHIFT);
}

/* Finds each stack's loss of each stamp. */
typedef struct {
    pl_index keys;
    PL_LIST(size_t) places; /* beside them: in the stack's list */
} loss_index;

static void note_lost(stack_sum *sum, uint32_t stamp, int64_t bytes, loss_index *known)
{
    const uint32_t key[] = { sum->stack, stamp };
    uint32_t number = pl_index_add(&known->keys, key, sizeof key);
    if (number == known->places.count) {
        PL_PUSH(known->places, sum->marks.losses.count);
        PL_PUSH(sum->marks.losses, (pl_loss){ .epoch = stamp });
    }
    pl_loss *loss = &sum->marks.losses.items[known->places.items[number]];
    loss->bytes += bytes;
    loss->blocks++;
    sum->marks.lost_bytes += bytes;
}

/* By stack. */
static stack_sums sum_stacks(const image *copy, const marking *marks)
{
    stack_sums sums = { 0 };
    uint32_t newest = 0, highest = 0;
    PL_EACH (block, copy->blocks) {
        newest = PL_MAX(newest, stamp_of(block));
        highest = PL_MAX(highest, block_stack(block));
    }
    sums.items = pl_alloc(sums.count = highest + 1, sizeof *sums.items);
    for (uint32_t i = 0; i <= highest; i++)
        sums.items[i].stack = i;
    PL_EACH (block, copy->blocks) {
        stack_sum *sum = &sums.items[block_stack(block)];
        sum->marks.bytes += (int64_t)block_size(block);
        sum->young_bytes += stamp_of(block) > newest / 2 ? (int64_t)block_size(block) : 0;
    }
    loss_index known = { 0 };
    for (size_t i = marks->reached; i < copy->blocks.count; i++) {
        const image_block *block = &copy->blocks.items[marks->order[i]];
        uint32_t rounding = known.places.count < MOST_EXACT_LOSSES ? 0 : ROUNDED_STAMPS - 1;
        note_lost(&sums.items[block_stack(block)], PL_MIN(stamp_of(block) | rounding, newest),
                  (int64_t)block_size(block), &known);
    }
    pl_index_clear(&known.keys);
    PL_CLEAR(known.places);
    return sums;
}

static int youngest_first(const void *a, const void *b)
{
    const stack_sum *x = *(stack_sum *const *)a, *y = *(stack_sum *const *)b;
    return x->young_bytes != y->young_bytes ? PL_ORDER(y->young_bytes, x->young_bytes)
                                            : PL_ORDER(y->marks.bytes, x->marks.bytes);
}

/* By stack: whether it is among those most likely to be suspects. */
static bool *choose_named(stack_sums sums)
{
    PL_AUTO PL_LIST(stack_sum *) ranking = { 0 };
    PL_EACH (sum, sums)
        PL_PUSH(ranking, sum);
    PL_SORT(ranking, youngest_first);
    bool *named = pl_alloc(sums.count + 1, sizeof *named);
    for (size_t i = 0; i < ranking.count && i < MOST_NAMED; i++)
        named[ranking.items[i]->stack] = ranking.items[i]->stack != IMAGE_NO_STACK;
    return named;
}

static void name_stacks(stack_sums sums, const path_tree *tree, describer *d)
{
    PL_AUTO bool *named = choose_named(sums);
    PL_EACH (tally, tree->tallies) {
        stack_sum *sum = &sums.items[tally->stack];
        if (!named[tally->stack] || tally->bytes * LEAST_SHARE < sum->marks.bytes)
            continue;
        char *type;
        pl_holder holder = describe_path(d, tally, &type);
        holder.bytes = tally->bytes;
        pl_marks_add_holder(&sum->marks, &holder);
        if (type && tally->bytes > sum->type_bytes) {
            pl_replace(&sum->marks.type, type);
            sum->type_bytes = tally->bytes;
        }
        free(type);
        free(holder.path);
        free(holder.variable);
    }
}

static json_t *json_of_stack(stack_sum *sum)
{
    json_t *holders = json_array(), *losses = json_array();
    PL_EACH (loss, sum->marks.losses)
        json_array_append_new(losses, json_pack("{sI sI sI}", "stamp", (json_int_t)loss->epoch,
                                                "bytes", (json_int_t)loss->bytes, "blocks",
                                                (json_int_t)loss->blocks));
    pl_marks_keep_largest(&sum->marks);
    PL_EACH (h, sum->marks.holders)
        json_array_append_new(
            holders, json_pack("{ss so so sI so*}", "kind", pl_holder_kind_name(h->kind), "path",
                               json_of_text(h->path), "variable", json_of_text(h->variable),
                               "bytes", (json_int_t)h->bytes, "referrer",
                               h->referrer == PL_NONE ? NULL : json_integer(h->referrer)));
    return json_pack("{sI sI sI so so so}", "stack", (json_int_t)sum->stack, "bytes",
                     (json_int_t)sum->marks.bytes, "lost_bytes", (json_int_t)sum->marks.lost_bytes,
                     "losses", losses, "type", json_of_text(sum->marks.type), "holders", holders);
}

static void answer(json_t *line)
{
    json_dumpf(line, stdout, JSON_COMPACT);
    puts("");
    fflush(stdout);
    json_decref(line);
}

static void answer_marks(const image *copy, stack_sums sums)
{
    json_t *stacks = json_array();
    PL_EACH (sum, sums)
        if (sum->marks.bytes && sum->stack != IMAGE_NO_STACK)
            json_array_append_new(stacks, json_of_stack(sum));
    answer(json_pack("{sf so}", "pause_s", copy->pause_s, "stacks", stacks));
}

static uint32_t *sites_of(const probed_process *process)
{
    uint32_t *sites = pl_alloc(WIRE_MAX_STACKS, sizeof *sites);
    const wire_stack *stack;
    for (uint32_t i = 0;
         i < WIRE_MAX_STACKS && (stack = PROBED_ITEM(wire_stack, process, stacks, i)); i++) {
        const void *first =
            stack->depth ? probed_bytes(process, stack->locations, sizeof *sites) : NULL;
        if (first)
            memcpy(&sites[i], first, sizeof *sites);
    }
    return sites;
}

static void mark(probed_process *process, uint64_t limit_bytes)
{
    image copy = { 0 };
    pl_error err;
    if (!capture_process(process, limit_bytes, &copy, &err)) {
        answer(json_pack("{so}", "error", json_of_text(err.message)));
        return;
    }
    copy.sites = sites_of(process);
    marking marks = mark_image(&copy);
    stack_sums sums = sum_stacks(&copy, &marks);
    answer_marks(&copy, sums);

    path_tree tree = paths_fold(&copy, &marks);
    catalog known = { 0 };
    catalog_open(&known);
    name_stacks(sums, &tree, describer_open(&copy, &marks, &tree, &known, process));
    answer_marks(&copy, sums);
    _Exit(0); /* the system frees it all at once */
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("plateau runs this program itself\n", stderr);
        return 2;
    }
    capture_limit_self();
    heap_segment segment = { .pid = atoi(argv[1]),
                             .id = strtoll(argv[2], NULL, 10),
                             .size = strtoull(argv[3], NULL, 10) };
    probed_process *process = probed_attach(&segment);
    if (process)
        mark(process, strtoull(argv[4], NULL, 10));
    else
        answer(json_pack("{ss}", "error", "it has ended"));
    _Exit(0);
}
