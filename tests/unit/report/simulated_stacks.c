#include "tests/unit/report/simulated_stacks.h"

#include <limits.h>
#include <math.h>
#include <string.h>

const char *const sim_names[SIM_KINDS] = {
    "start_up", "fifo_cache", "random_cache", "lazy_table",   "logarithmic",
    "queue",    "collected",  "sessions",     "long_tail",    "high_water",
    "busy",     "one_step",   "steady",       "random_leak",  "hot_site",
    "late",     "buffer",     "within_cache", "accelerating",
};

enum { NEVER = INT_MAX, STRETCHES = 50 };

/* Alive at the end of each cycle from `born` until before `dies`. */
typedef struct {
    int born, dies;
    int64_t bytes;
} block;

typedef struct {
    simulation *sim;
    PL_LIST(block) blocks;
    PL_LIST(size_t) held;
    size_t oldest_held;
    double rate, share; /* blocks a cycle, and a share of the run: each kind's two settings */
} life;

static double uniform(life *l, double low, double high)
{
    return low + (high - low) * erand48(l->sim->seed);
}

static int poisson(life *l, double mean)
{
    int count = 0;
    for (double sum = 0; (sum -= log(1 - uniform(l, 0, 1))) < mean;)
        count++;
    return count;
}

static void allocate(life *l, int count, int born, double lifetime)
{
    while (count-- > 0)
        PL_PUSH(l->blocks,
                (block){ born, lifetime > 1e6 ? NEVER : born + (int)lifetime, SIM_BLOCK_BYTES });
}

static void hold(life *l, int cycle)
{
    PL_PUSH(l->held, l->blocks.count);
    allocate(l, 1, cycle, NEVER);
}

static void run_random_cache(life *l, int cycle, double span)
{
    for (int i = poisson(l, l->rate); i > 0; i--) {
        if ((double)l->held.count > l->rate * span) {
            size_t *victim = &l->held.items[(size_t)uniform(l, 0, (double)l->held.count)];
            l->blocks.items[*victim].dies = cycle;
            *victim = l->held.items[--l->held.count];
        }
        hold(l, cycle);
    }
}

/* Served a little faster than it fills, so its length wanders. */
static void run_queue(life *l, int cycle)
{
    for (int i = poisson(l, l->rate); i > 0; i--)
        hold(l, cycle);
    for (int i = poisson(l, l->rate * 1.05); i > 0 && l->oldest_held < l->held.count; i--)
        l->blocks.items[l->held.items[l->oldest_held++]].dies = cycle;
}

static void run_cycle(life *l, sim_kind kind, int cycle)
{
    double cycles = l->sim->cycles, span = l->share * cycles;
    int arrivals = poisson(l, l->rate), period = 2 + (int)(span / 2);
    switch (kind) {
    case SIM_START_UP:
        return allocate(l, cycle < span / 8 ? arrivals : 0, cycle, NEVER);
    case SIM_FIFO_CACHE:
        return allocate(l, arrivals, cycle, span);
    case SIM_RANDOM_CACHE:
        return run_random_cache(l, cycle, span);
    case SIM_LAZY_TABLE:
        return allocate(l, poisson(l, l->rate * exp(-2 * cycle / span)), cycle, NEVER);
    case SIM_LOGARITHMIC:
        return allocate(l, poisson(l, l->rate * 20 / (cycle + span / 20)), cycle, NEVER);
    case SIM_QUEUE:
        return run_queue(l, cycle);
    case SIM_COLLECTED:
        return allocate(l, arrivals, cycle, period - cycle % period);
    case SIM_SESSIONS:
    case SIM_LONG_TAIL:
        while (arrivals--) {
            double u = 1 - uniform(l, 0, 1);
            allocate(l, 1, cycle, kind == SIM_SESSIONS ? -span / 5 * log(u) : pow(u, -1 / 1.3));
        }
        return;
    case SIM_HIGH_WATER:
        return allocate(l, poisson(l, 10 * l->rate) - (int)l->blocks.count, cycle, NEVER);
    case SIM_HOT_SITE:
        allocate(l, poisson(l, 0.5 + l->rate / 4), cycle, NEVER);
        return allocate(l, (int)uniform(l, 0, 1000), cycle, 1);
    case SIM_BUSY:
        return allocate(l, (int)(l->rate * exp(uniform(l, 0, 3))), cycle, 1);
    case SIM_ONE_STEP:
        return allocate(l, cycle == (int)(span / 0.8) ? 1 + arrivals : 0, cycle, NEVER);
    case SIM_STEADY:
        return allocate(l, 1, cycle, NEVER);
    case SIM_RANDOM_LEAK:
        return allocate(l, poisson(l, 0.5 + l->rate), cycle, NEVER);
    case SIM_LATE:
        return allocate(l, cycle > cycles / 5 + span / 2 ? poisson(l, 2 + l->rate) : 0, cycle,
                        NEVER);
    case SIM_BUFFER:
        allocate(l, 1, cycle, 1);
        PL_LAST(l->blocks).bytes = (int64_t)cycle * SIM_BLOCK_BYTES;
        return;
    case SIM_WITHIN_CACHE:
        allocate(l, cycle < span * 0.75 ? 20 : 0, cycle, NEVER);
        return allocate(l, 1, cycle, NEVER);
    default:
        return allocate(l, poisson(l, (1 + l->rate) * 2 * cycle / cycles), cycle, NEVER);
    }
}

simulation sim_begin(int cycles, int snapshots, unsigned seed)
{
    simulation sim = { .cycles = cycles, .seed = { 0x330e, seed & 0xffff, seed >> 16 } };
    pl_recording *recording = &sim.recording;
    pl_profile *profile = &recording->profile;
    bool logged = snapshots < 20;
    recording->run = (pl_run){ .name = pl_strdup("simulated"),
                               .kind = logged ? PL_KIND_JUDGE : PL_KIND_RUN,
                               .end = PL_END_COMPLETED,
                               .duration_s = cycles };
    recording->criteria = pl_criteria_default();
    profile->ages_estimated = logged;
    PL_PUSH(profile->modules, (pl_module){ .path = pl_strdup("/opt/game/libworld.so") });
    for (int i = 1; !logged && i <= cycles; i++)
        PL_PUSH(recording->cycles, (pl_cycle){ i, PL_NONE, i - 1, i });
    for (int i = 1; i <= snapshots; i++) {
        int cycle = cycles * i / snapshots;
        bool census = logged || i == snapshots || i == snapshots * 4 / 5;
        PL_PUSH(profile->snapshots,
                (pl_snapshot){ cycle, logged ? PL_NO_CYCLE : cycle, NULL, census });
    }
    for (int i = 0, epochs = logged ? snapshots : STRETCHES; i < epochs; i++) {
        int from = cycles * i / epochs, to = cycles * (i + 1) / epochs;
        PL_PUSH(profile->epochs, (pl_epoch){ .from_s = from, .to_s = to });
    }
    return sim;
}

static void add_path(simulation *sim, pl_stack *stack, const char *path)
{
    pl_profile *profile = &sim->recording.profile;
    for (size_t length; (length = strcspn(path, " ")); path += length + (path[length] == ' ')) {
        PL_PUSH(stack->locations, pl_index_add(&sim->functions, path, length));
        if (PL_LAST(stack->locations) < profile->locations.count)
            continue;
        pl_location location = { .offset = 16 * (profile->locations.count + 1) };
        PL_PUSH(location.frames,
                (pl_frame){ pl_copy(path, length), pl_strdup("world.c"), 7, false });
        PL_PUSH(profile->locations, location);
    }
}

static void add_census(const life *l, pl_stack *stack, uint32_t snapshot)
{
    const pl_profile *profile = &l->sim->recording.profile;
    int cycle = (int)profile->snapshots.items[snapshot].time_s;
    uint32_t epoch = 0;
    size_t first = stack->cohorts.count;
    PL_EACH (b, l->blocks) {
        if (b->born > cycle || b->dies <= cycle)
            continue;
        while (profile->epochs.items[epoch].to_s < b->born)
            epoch++;
        if (stack->cohorts.count == first || PL_LAST(stack->cohorts).epoch != epoch)
            PL_PUSH(stack->cohorts, (pl_cohort){ .snapshot = snapshot, .epoch = epoch });
        PL_LAST(stack->cohorts).bytes += b->bytes;
        PL_LAST(stack->cohorts).blocks++;
    }
}

/* Clears the life. */
static void add_stack(life *l, const char *path)
{
    pl_profile *profile = &l->sim->recording.profile;
    pl_stack stack = { .heap = pl_strdup("malloc") };
    add_path(l->sim, &stack, path);
    pl_usage *changes = pl_alloc((size_t)l->sim->cycles + 2, sizeof *changes), held = { 0 };
    PL_EACH (b, l->blocks) {
        pl_usage *death = &changes[b->dies > l->sim->cycles ? l->sim->cycles + 1 : b->dies];
        changes[b->born].bytes += b->bytes;
        changes[b->born].blocks++;
        death->bytes -= b->bytes;
        death->blocks--;
    }
    for (int cycle = 0; held.snapshot < profile->snapshots.count; held.snapshot++) {
        for (; cycle <= profile->snapshots.items[held.snapshot].time_s; cycle++) {
            held.bytes += changes[cycle].bytes;
            held.blocks += changes[cycle].blocks;
        }
        pl_stack_set_usage(&stack, held);
        if (profile->snapshots.items[held.snapshot].has_census)
            add_census(l, &stack, held.snapshot);
    }
    PL_PUSH(profile->stacks, stack);
    free(changes);
    PL_CLEAR(l->blocks);
    PL_CLEAR(l->held);
}

void sim_add(simulation *sim, sim_kind kind, const char *path)
{
    life l = { .sim = sim };
    l.rate = exp(uniform(&l, log(0.03), log(8)));
    /* A few snapshots cannot see a cache level off unless it does so within their first half. */
    l.share = uniform(&l, 0.03, sim->recording.profile.ages_estimated ? 0.5 : 0.8);
    for (int cycle = 1; cycle <= sim->cycles; cycle++)
        run_cycle(&l, kind, cycle);
    add_stack(&l, path);
}

void sim_add_leaks_at(simulation *sim, const int *cycles, size_t count, const char *path)
{
    life l = { .sim = sim };
    for (size_t i = 0; i < count; i++)
        allocate(&l, 1, cycles[i], NEVER);
    add_stack(&l, path);
}

void sim_end(simulation *sim)
{
    pl_recording_clear(&sim->recording);
    pl_index_clear(&sim->functions);
}

static void add_total(pl_recording *recording)
{
    const pl_profile *profile = &recording->profile;
    pl_series total = { pl_strdup("heap/malloc"), .decides = true, .exact = true };
    for (uint32_t i = 0; i < profile->snapshots.count; i++) {
        const pl_snapshot *snapshot = &profile->snapshots.items[i];
        pl_reading reading = { snapshot->time_s, 0, snapshot->cycle,
                               snapshot->cycle != PL_NO_CYCLE };
        PL_EACH (stack, profile->stacks)
            reading.value += (double)pl_stack_usage_at(stack, i).bytes;
        PL_PUSH(total.readings, reading);
    }
    PL_PUSH(recording->series, total);
}

suspect_list sim_suspects(simulation *sim)
{
    if (!sim->recording.series.count)
        add_total(&sim->recording);
    findings found;
    if (!findings_build(&sim->recording, &(findings_options){ .deciding_only = true }, &found,
                        &(pl_error){ 0 }))
        abort();
    suspect_list suspects = found.suspects;
    found.suspects = (suspect_list){ 0 };
    findings_clear(&found);
    return suspects;
}
