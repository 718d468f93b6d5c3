#include "report/stacks/suspects.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "report/stacks/verdict.h"
#include "store/model/frames.h"

enum {
    MOST_PROVEN = 100, /* and as many again that are suppressed */
    MOST_WEIGHED = 40, /* of each other pattern of growth */
    BIRTH_BARS = 24,
};

static int64_t bytes_at(const pl_profile *profile, uint32_t stack, uint32_t snapshot)
{
    return pl_stack_usage_at(&profile->stacks.items[stack], snapshot).bytes;
}

static size_t find_site(const pl_shown_frames *frames, uint64_t site)
{
    for (size_t i = 0; i < frames->count; i++)
        if (suspect_frame_hash(PL_HASH_START, &frames->items[i]) == site)
            return i;
    return suspect_headline(frames);
}

static bool same_function(const pl_shown_frame *a, const pl_shown_frame *b)
{
    return suspect_frame_hash(PL_HASH_START, a) == suspect_frame_hash(PL_HASH_START, b);
}

/* The frames of its largest stack, cut down on both sides of the site to those that every stack
 * shares which has grown. */
static void choose_frames(suspect *s, uint64_t site, const timeline *line)
{
    const pl_profile *profile = &line->recording->profile;
    uint32_t first = line->moments.items[0].snapshot, last = PL_LAST(line->moments).snapshot;
    uint32_t largest = s->stacks.items[0];
    PL_EACH (stack, s->stacks)
        if (bytes_at(profile, *stack, last) - bytes_at(profile, *stack, first) >
            bytes_at(profile, largest, last) - bytes_at(profile, largest, first))
            largest = *stack;
    pl_stack_frames(profile, &profile->stacks.items[largest], &s->frames);
    if (!s->frames.count)
        return;
    const pl_shown_frame *headline = &s->frames.items[find_site(&s->frames, site)];
    size_t inner = (size_t)(headline - s->frames.items), outer = s->frames.count - inner - 1;
    pl_shown_frames other = { 0 };
    PL_EACH (stack, s->stacks) {
        if (bytes_at(profile, *stack, last) <= bytes_at(profile, *stack, first))
            continue;
        pl_stack_frames(profile, &profile->stacks.items[*stack], &other);
        size_t at = find_site(&other, site), in = 0, out = 0;
        while (in < inner && in < at && same_function(headline - in - 1, &other.items[at - in - 1]))
            in++;
        while (out < outer && at + out + 1 < other.count &&
               same_function(headline + out + 1, &other.items[at + out + 1]))
            out++;
        inner = in;
        outer = out;
    }
    PL_CLEAR(other);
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
    tally sum = { 0 };
    tally_stacks(&sum, line, s->stacks.items, s->stacks.count);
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
    tally_clear(&sum);
}

static void count_survivors(suspect *s, const timeline *line)
{
    const pl_profile *profile = &line->recording->profile;
    pl_index levels = { 0 }, phases = { 0 };
    bool any = false;
    PL_EACH (stack, s->stacks)
        PL_EACH (cohort, profile->stacks.items[*stack].cohorts) {
            if (cohort->snapshot != line->census)
                continue;
            const pl_epoch *epoch = &profile->epochs.items[cohort->epoch];
            survivors born = { NULL, epoch->from_s, epoch->to_s, cohort->bytes, cohort->blocks };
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

static void describe(suspect *s, uint64_t site, const timeline *line, double warm_up_s)
{
    const pl_profile *profile = &line->recording->profile;
    const timeline_moment *warm = line->moments.items, *last = &PL_LAST(line->moments);
    while (warm + 1 < last && warm->time_s < warm_up_s)
        warm++;
    PL_EACH (stack, s->stacks) {
        pl_usage held = pl_stack_usage_at(&profile->stacks.items[*stack], last->snapshot);
        s->bytes += held.bytes;
        s->blocks += held.blocks;
        s->grown_bytes += held.bytes - bytes_at(profile, *stack, warm->snapshot);
    }
    choose_frames(s, site, line);
    snprintf(s->id, sizeof s->id, "%s",
             suspect_id(&profile->stacks.items[s->stacks.items[0]], &s->frames).text);
    count_survivors(s, line);
}

static int kind_of(const stack_group *group)
{
    enum { PROVEN = SURVIVAL_STEADY + 1 };
    return group->proven ? PROVEN + group->suppressed : (int)group->growth.pattern;
}

static int by_kind_and_growth(const void *a, const void *b)
{
    const stack_group *x = a, *y = b;
    if (kind_of(x) != kind_of(y))
        return PL_ORDER(kind_of(x), kind_of(y));
    double x_size = fmax(x->growth.rate, x->growth.grown_bytes);
    double y_size = fmax(y->growth.rate, y->growth.grown_bytes);
    return x_size != y_size ? PL_ORDER(y_size, x_size)
                            : PL_ORDER(x->stacks.items[0], y->stacks.items[0]);
}

static int rank_of(const suspect *s)
{
    if (s->verdict == PL_LEAK)
        return s->suppressed || s->tolerated;
    return s->verdict == PL_UNDECIDED ? 2 : 3;
}

/* A leak by the least that its rate can be; any other by how much it grew. */
static double weight_of(const suspect *s)
{
    if (s->verdict == PL_LEAK)
        return fmax(s->trend.rate_low, s->trend.rate_per_hour / 2);
    return PL_LAST(s->curve).value - (s->curve.count > 1 ? s->curve.items[0].value : 0);
}

static int worst_first(const void *a, const void *b)
{
    const suspect *x = a, *y = b;
    if (rank_of(x) != rank_of(y))
        return PL_ORDER(rank_of(x), rank_of(y));
    return weight_of(x) != weight_of(y) ? PL_ORDER(weight_of(y), weight_of(x))
                                        : strcmp(x->id, y->id);
}

static void suspect_clear(suspect *s)
{
    free(s->frames.items);
    free(s->stacks.items);
    free(s->curve.items);
    free(s->by_birth.items);
    free(s->by_level.items);
    free(s->by_phase.items);
}

static void keep_the_worst(suspect_list *suspects)
{
    PL_SORT(*suspects, worst_first);
    size_t kept = 0, listed[PL_LEAK + 1] = { 0 };
    PL_EACH (s, *suspects) {
        if (s->verdict == PL_LEAK || listed[s->verdict]++ < SUSPECTS_MOST_UNPROVEN)
            suspects->items[kept++] = *s;
        else
            suspect_clear(s);
    }
    suspects->count = kept;
}

suspect_list suspects_find(const pl_recording *recording, double warm_up_s)
{
    timeline line = timeline_of(recording);
    stack_groups groups = stack_groups_find(&line);
    PL_SORT(groups, by_kind_and_growth);
    suspect_list suspects = { 0 };
    heap_totals totals = { 0 };
    size_t of_kind = 0;
    PL_EACH (group, groups) {
        of_kind = group > groups.items && kind_of(group) == kind_of(group - 1) ? of_kind + 1 : 0;
        if (of_kind >= (group->proven ? MOST_PROVEN : MOST_WEIGHED))
            continue;
        suspect s = { .heap = recording->profile.stacks.items[group->stacks.items[0]].heap };
        PL_EACH (stack, group->stacks)
            PL_PUSH(s.stacks, *stack);
        suspect_judge(&s, group, &line, &totals);
        describe(&s, group->site, &line, warm_up_s);
        PL_PUSH(suspects, s);
    }
    keep_the_worst(&suspects);
    PL_CLEAR(totals);
    stack_groups_clear(&groups);
    timeline_clear(&line);
    return suspects;
}

void suspects_doubt_bounded(suspect_list *suspects, const char *heap, const char *reason)
{
    PL_EACH (s, *suspects) {
        if (s->verdict != PL_BOUNDED || strcmp(s->heap, heap) != 0)
            continue;
        s->verdict = PL_UNDECIDED;
        s->trend = trend_unknown();
        snprintf(s->trend.reason, sizeof s->trend.reason, "%s", reason);
    }
    keep_the_worst(suspects);
}

char *suspect_suppression(const suspect *s)
{
    if (!s->frames.count)
        return pl_strdup("# no suppression can match a stack without frames");
    char *name = pl_frame_name(&s->frames.items[s->headline_frame]);
    for (char *c = name; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = '*';
    char *line = pl_format("leak:^%s$", name);
    free(name);
    return line;
}

void suspects_clear(suspect_list *suspects)
{
    PL_EACH (s, *suspects)
        suspect_clear(s);
    PL_CLEAR(*suspects);
}
