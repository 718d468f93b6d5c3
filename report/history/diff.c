#include "report/history/diff.h"

#include <math.h>
#include <string.h>

#include "store/base/text.h"

static bool parse_whole(const char *text, long *number)
{
    char *end;
    *number = strtol(text, &end, 10);
    return end != text && !*end;
}

static uint32_t nearest(const pl_profile *profile, double wanted, bool by_cycle)
{
    uint32_t best = 0;
    double least = INFINITY;
    for (uint32_t i = 0; i < profile->snapshots.count; i++) {
        const pl_snapshot *snapshot = &profile->snapshots.items[i];
        double distance = fabs((by_cycle ? snapshot->cycle : snapshot->time_s) - wanted);
        if (distance < least) {
            least = distance;
            best = i;
        }
    }
    return best;
}

/* The latest of that name. An imported snapshot is named after its file, with or without folders.
 */
static uint32_t labelled(const pl_profile *profile, const char *text)
{
    uint32_t by_file_name = PL_NONE;
    for (uint32_t i = (uint32_t)profile->snapshots.count; i-- > 0;) {
        const char *label = profile->snapshots.items[i].label;
        if (label && !strcmp(label, text))
            return i;
        if (label && !strcmp(pl_file_name(label), pl_file_name(text)))
            by_file_name = i;
    }
    return by_file_name;
}

bool diff_find_snapshot(const pl_recording *recording, const char *text, uint32_t *snapshot,
                        pl_error *err)
{
    const pl_profile *profile = &recording->profile;
    long count = (long)profile->snapshots.count, number;
    double time_s;
    *snapshot = labelled(profile, text);
    if (*snapshot != PL_NONE)
        return true;
    if (!strcmp(text, "first") || !strcmp(text, "last")) {
        *snapshot = *text == 'f' ? 0 : (uint32_t)count - 1;
    } else if (parse_whole(text, &number)) {
        if (number < 1 || number > count)
            return pl_fail(err, "there is no snapshot %s: they go from 1 to %ld", text, count);
        *snapshot = (uint32_t)number - 1;
    } else if (pl_starts_with(text, "cycle:") && parse_whole(text + strlen("cycle:"), &number)) {
        if (number < 1 || number > PL_LAST(profile->snapshots).cycle)
            return pl_fail(err, "the snapshots of this run do not reach cycle %ld", number);
        *snapshot = nearest(profile, (double)number, true);
    } else if (pl_parse_duration(text, &time_s, err)) {
        if (time_s > fmax(recording->run.duration_s, PL_LAST(profile->snapshots).time_s) + 1)
            return pl_fail(err, "the run lasted %s, so it has no snapshot at %s",
                           pl_duration(recording->run.duration_s).text, text);
        *snapshot = nearest(profile, time_s, false);
    } else {
        return pl_fail(err, "no snapshot is named \"%s\"; plateau diff --list shows them", text);
    }
    return true;
}

static int by_number(const void *number, const void *cycle)
{
    return PL_ORDER(*(const int32_t *)number, ((const pl_cycle *)cycle)->number);
}

static uint32_t level_at(const pl_recording *recording, const pl_snapshot *snapshot)
{
    const pl_cycles *cycles = &recording->cycles;
    const pl_cycle *cycle = cycles->count ? bsearch(&snapshot->cycle, cycles->items, cycles->count,
                                                    sizeof *cycle, by_number)
                                          : NULL;
    return cycle ? cycle->level : PL_NONE;
}

/* Where levels rotate, another level's own memory would lead the list. */
uint32_t diff_default_baseline(const pl_recording *recording, double warm_up_s)
{
    const pl_snapshot *snapshots = recording->profile.snapshots.items;
    uint32_t last = (uint32_t)recording->profile.snapshots.count - 1, warm = 0;
    while (warm + 1 < last && snapshots[warm].time_s < warm_up_s)
        warm++;
    for (uint32_t i = warm; i < (warm + last + 1) / 2; i++)
        if (level_at(recording, &snapshots[i]) == level_at(recording, &snapshots[last]))
            return i;
    return warm;
}

static diff_line *heap_line(snapshot_diff *diff, pl_index *names, const char *heap)
{
    uint32_t number = pl_index_add(names, heap, strlen(heap));
    if (number == diff->heaps.count)
        PL_PUSH(diff->heaps, (diff_line){ .heap = heap, .stack = DIFF_NO_STACK });
    return &diff->heaps.items[number];
}

static void add_usage(pl_usage *sum, pl_usage more)
{
    sum->bytes += more.bytes;
    sum->blocks += more.blocks;
}

static int most_grown_first(const void *a, const void *b)
{
    const diff_line *x = a, *y = b;
    int order = PL_ORDER(y->after.bytes - y->before.bytes, x->after.bytes - x->before.bytes);
    return order                  ? order
           : x->stack != y->stack ? PL_ORDER(x->stack, y->stack)
                                  : strcmp(x->heap, y->heap);
}

static bool fail_unknown_heap(const snapshot_diff *diff, const char *heap, pl_error *err)
{
    PL_AUTO pl_buffer names = { 0 };
    PL_EACH (line, diff->heaps)
        pl_buffer_printf(&names, "%s%s", names.size ? ", " : "", line->heap);
    pl_fail(err, "this run has no heap named %s, only: %s", heap,
            names.size ? names.bytes : "none");
    return false;
}

bool diff_build(const pl_recording *recording, uint32_t before, uint32_t after, const char *heap,
                snapshot_diff *diff, pl_error *err)
{
    const pl_profile *profile = &recording->profile;
    *diff = (snapshot_diff){ .recording = recording, .before = before, .after = after };
    if (heap && (pl_starts_with(heap, "heap/") || pl_starts_with(heap, "import/")))
        heap = strchr(heap, '/') + 1;
    PL_AUTO_OF(pl_index) names = { 0 };
    PL_EACH (known, profile->heaps)
        heap_line(diff, &names, known->name);
    for (uint32_t i = 0; i < profile->stacks.count; i++) {
        const pl_stack *stack = &profile->stacks.items[i];
        diff_line line = { stack->heap, i, pl_stack_usage_at(stack, before),
                           pl_stack_usage_at(stack, after) };
        diff_line *total = heap_line(diff, &names, stack->heap);
        add_usage(&total->before, line.before);
        add_usage(&total->after, line.after);
        if ((!heap || !strcmp(heap, stack->heap)) &&
            (line.before.bytes != line.after.bytes || line.before.blocks != line.after.blocks))
            PL_PUSH(diff->stacks, line);
    }
    bool known = !heap || pl_index_find(&names, heap, strlen(heap)) != PL_NONE;
    PL_SORT(diff->heaps, most_grown_first);
    PL_SORT(diff->stacks, most_grown_first);
    return known || fail_unknown_heap(diff, heap, err);
}

void diff_clear(snapshot_diff *diff)
{
    PL_CLEAR(diff->heaps);
    PL_CLEAR(diff->stacks);
}
