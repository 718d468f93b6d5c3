#include "report/stacks/suspect.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "report/stacks/holding.h"
#include "store/model/frames.h"

enum { BIRTH_BARS = 24, MOST_SHARES = 256 };

static size_t find_site(const pl_shown_frames *frames, uint64_t site)
{
    for (size_t i = 0; i < frames->count; i++)
        if (suspect_frame_hash(PL_HASH_START, &frames->items[i]) == site)
            return i;
    return suspect_headline(frames);
}

void suspect_shares_add(suspect_shares *shares, const pl_shown_frame *frame, int64_t bytes)
{
    PL_EACH (share, *shares)
        if (suspect_frames_are_one(&share->frame, frame)) {
            share->bytes += bytes;
            return;
        }
    if (shares->count < MOST_SHARES)
        PL_PUSH(*shares, (suspect_share){ *frame, bytes });
}

static int largest_share_first(const void *a, const void *b)
{
    return PL_ORDER(((const suspect_share *)b)->bytes, ((const suspect_share *)a)->bytes);
}

void suspect_shares_sort(suspect_shares *shares)
{
    PL_SORT(*shares, largest_share_first);
}

/* The first of the program's own functions in each stack, past the `outer` frames that all share.
 */
static void find_callers(suspect *s, uint64_t site, size_t outer, const timeline *line)
{
    const pl_profile *profile = &line->recording->profile;
    PL_AUTO pl_shown_frames frames = { 0 };
    PL_EACH (stack, s->stacks) {
        if (timeline_gained(line, *stack) <= 0)
            continue;
        pl_stack_frames(profile, &profile->stacks.items[*stack], &frames);
        size_t at = find_site(&frames, site) + outer + 1;
        while (at < frames.count && suspect_frame_is_plumbing(&frames.items[at]))
            at++;
        if (at < frames.count)
            suspect_shares_add(&s->callers, &frames.items[at], timeline_held(line, *stack).bytes);
    }
    suspect_shares_sort(&s->callers);
}

/* The frames of its largest stack, cut down on both sides of the site to those that every stack
 * shares which has grown. */
static void choose_frames(suspect *s, uint64_t site, const timeline *line)
{
    const pl_profile *profile = &line->recording->profile;
    uint32_t largest = s->stacks.items[0];
    PL_EACH (stack, s->stacks)
        if (timeline_gained(line, *stack) > timeline_gained(line, largest))
            largest = *stack;
    s->type = profile->stacks.items[largest].type;
    pl_stack_frames(profile, &profile->stacks.items[largest], &s->frames);
    if (!s->frames.count)
        return;
    const pl_shown_frame *headline = &s->frames.items[find_site(&s->frames, site)];
    size_t inner = (size_t)(headline - s->frames.items), outer = s->frames.count - inner - 1;
    PL_AUTO pl_shown_frames other = { 0 };
    s->is_site = !suspect_frame_is_plumbing(headline);
    PL_EACH (stack, s->stacks) {
        if (timeline_gained(line, *stack) <= 0)
            continue;
        pl_stack_frames(profile, &profile->stacks.items[*stack], &other);
        size_t at = find_site(&other, site), in = 0, out = 0;
        s->is_site &= at == suspect_headline(&other);
        while (in < inner && in < at &&
               suspect_frames_are_one(headline - in - 1, &other.items[at - in - 1]))
            in++;
        while (out < outer && at + out + 1 < other.count &&
               suspect_frames_are_one(headline + out + 1, &other.items[at + out + 1]))
            out++;
        inner = in;
        outer = out;
    }
    if (headline + outer < &PL_LAST(s->frames))
        find_callers(s, site, outer, line);
    s->headline_frame = inner;
    s->frames.count = inner + 1 + outer;
    memmove(s->frames.items, headline - inner, s->frames.count * sizeof *headline);
}

static void add_survivors(survivor_list *list, pl_index *names, const char *name, survivors more)
{
    if (!name || !more.blocks)
        return;
    uint32_t number = pl_index_add(names, name, strlen(name));
    if (number == list->count)
        PL_PUSH(*list, (survivors){ .name = name, .from_s = more.from_s });
    survivors *sum = &list->items[number];
    *sum = (survivors){ name, fmin(sum->from_s, more.from_s), fmax(sum->to_s, more.to_s),
                        sum->bytes + more.bytes, sum->blocks + more.blocks };
}

static int largest_first(const void *a, const void *b)
{
    const survivors *x = a, *y = b;
    return x->bytes != y->bytes ? PL_ORDER(y->bytes, x->bytes) : strcmp(x->name, y->name);
}

/* Early stretches are short, so they are joined into bars of about equal length. */
static void count_births(suspect *s, const timeline *line)
{
    stack_tally sum = { 0 };
    tally_stacks(&sum, line, s->stacks);
    double census_s = line->recording->profile.snapshots.items[line->census].time_s;
    double bar_from = 0;
    for (size_t i = 0; i < line->stretches.count; i++) {
        const timeline_stretch *stretch = &line->stretches.items[i];
        if (stretch->from_s >= census_s && i)
            break;
        bool start_up_ends = i && stretch[-1].to <= 0 && stretch->to > 0;
        if (!i || start_up_ends ||
            (stretch->to > 0 && (stretch->from + stretch->to) / 2 - bar_from > 1.0 / BIRTH_BARS &&
             stretch->from > bar_from)) {
            PL_PUSH(s->by_birth, (survivors){ .from_s = stretch->from_s });
            bar_from = stretch->from;
        }
        survivors *bar = &PL_LAST(s->by_birth);
        bar->to_s = fmin(stretch->to_s, census_s);
        bar->bytes += (int64_t)sum.cohorts.items[i].bytes;
        bar->blocks += (int64_t)sum.cohorts.items[i].blocks;
    }
    stack_tally_clear(&sum);
}

static void count_survivors(suspect *s, const timeline *line)
{
    const pl_profile *profile = &line->recording->profile;
    pl_index levels = { 0 }, phases = { 0 };
    bool any = false;
    PL_EACH (stack, s->stacks)
        PL_EACH (alive, profile->stacks.items[*stack].cohorts) {
            if (alive->snapshot != line->census)
                continue;
            const pl_epoch *epoch = &profile->epochs.items[alive->epoch];
            survivors born = { NULL, epoch->from_s, epoch->to_s, alive->bytes, alive->blocks };
            add_survivors(&s->by_level, &levels, epoch->level, born);
            add_survivors(&s->by_phase, &phases, epoch->phase, born);
            any = true;
        }
    pl_index_clear(&levels);
    pl_index_clear(&phases);
    PL_SORT(s->by_level, largest_first);
    PL_SORT(s->by_phase, largest_first);
    if (any)
        count_births(s, line);
}

static suspect measure(stack_list stacks, const timeline *line, double warm_up_s)
{
    const char *heap = timeline_stack(line, stacks.items[0])->heap;
    suspect s = { .heap = heap, .unit = pl_heap_unit(heap) };
    stacks_append(&s.stacks, stacks);
    s.curve = tally_readings(line, s.stacks);
    size_t warm = PL_PARTITION_POINT(m, line->moments, m->time_s < warm_up_s);
    warm = PL_MIN(warm, PL_MAX(line->moments.count, 2) - 2);
    PL_EACH (stack, s.stacks) {
        pl_usage held = timeline_held(line, *stack);
        s.bytes += held.bytes;
        s.blocks += held.blocks;
        s.grown_bytes += held.bytes - timeline_bytes_at(line, *stack, warm);
    }
    count_survivors(&s, line);
    holding_gather(&s, &line->recording->profile);
    return s;
}

suspect suspect_of(const stack_group *group, const timeline *line, double warm_up_s)
{
    const pl_stack *first = timeline_stack(line, group->stacks.items[0]);
    suspect s = measure(group->stacks, line, warm_up_s);
    s.suppressed = group->suppressed;
    choose_frames(&s, group->site, line);
    snprintf(s.id, sizeof s.id, "%s", suspect_id(first, &s.frames).text);
    return s;
}

suspect suspect_named_after(const suspect *part, stack_list stacks, const timeline *line,
                            double warm_up_s)
{
    suspect s = measure(stacks, line, warm_up_s);
    memcpy(s.id, part->id, sizeof s.id);
    PL_EACH (frame, part->frames)
        PL_PUSH(s.frames, *frame);
    PL_EACH (caller, part->callers)
        PL_PUSH(s.callers, *caller);
    s.type = part->type;
    s.is_site = part->is_site;
    s.headline_frame = part->headline_frame;
    return s;
}

void suspect_clear(suspect *s)
{
    free(s->frames.items);
    free(s->stacks.items);
    free(s->curve.items);
    free(s->by_birth.items);
    free(s->by_level.items);
    free(s->by_phase.items);
    free(s->callers.items);
    free(s->parts.items);
    pl_marks_clear(&s->marks);
}

bool suspect_is_blamed(const suspect *s)
{
    return s->trend.verdict == PL_LEAK && !s->contained && !s->tolerated && !s->suppressed;
}

bool suspect_is_suppressed(const suspect *s)
{
    return s->suppressed && s->accounted.verdict != PL_BOUNDED;
}

void suspects_clear(suspect_list *suspects)
{
    PL_EACH (s, *suspects)
        suspect_clear(s);
    PL_CLEAR(*suspects);
}
