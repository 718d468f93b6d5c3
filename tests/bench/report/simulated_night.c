/* Stores a simulated run, as large as a real night, for the report to work on.
 * usage: simulated_night DATABASE HOURS STACKS BYTES_LEAKED_PER_LOAD */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "store/sqlite/store.h"

enum { CYCLE_S = 30, SNAPSHOTS = 128, EPOCHS = 32, LIBRARIES = 16, FUNCTIONS = 20000, DEPTH = 24 };
enum { CHANGES_PER_STACK = 12, SWAMP = 1, CACHE_STACKS = 40 };

#define CACHE_BYTES (180 * PL_MIB)

static const char *const levels[] = { "town", "swamp", "keep", "harbour" };

static double duration_s, leak_per_load;

static int32_t cycle_at(double time_s)
{
    return (int32_t)ceil(time_s / CYCLE_S);
}

static uint32_t level_of(int32_t cycle)
{
    return (pl_hash(PL_HASH_START, &cycle, sizeof cycle) >> 20) % PL_COUNT(levels);
}

static double *leaked_by_cycle;

static double leaked(double time_s)
{
    return leaked_by_cycle[cycle_at(time_s)];
}

static double cached(double time_s)
{
    return CACHE_BYTES * fmin(1, sqrt(time_s / (0.15 * duration_s)));
}

static double live_heap(double time_s)
{
    double level_bytes = (8 + 3 * level_of(cycle_at(time_s))) * PL_MIB;
    double loaded = fmod(time_s, CYCLE_S) ? level_bytes * (0.9 + 0.1 * drand48()) : 0;
    return round(300 * PL_MIB + cached(time_s) + leaked(time_s) + loaded);
}

static void add_series(pl_recording *r, const char *name, pl_unit unit, bool decides,
                       double heap_share, double constant, int every_s)
{
    pl_series series = { pl_strdup(name), unit, decides, .exact = name[0] != 'p' || unit };
    for (int time_s = every_s; time_s <= duration_s; time_s += every_s)
        PL_PUSH(series.readings,
                (pl_reading){ time_s, round(heap_share * live_heap(time_s) + constant),
                              cycle_at(time_s), time_s % CYCLE_S == 0 });
    PL_PUSH(r->series, series);
}

/* As many series as a probed run has, and as many of them changing at every reading. */
static void add_all_series(pl_recording *r)
{
    add_series(r, "process/private", PL_UNIT_BYTES, true, 1.04, 96 * PL_MIB, 1);
    add_series(r, "process/rss", PL_UNIT_BYTES, false, 1.04, 140 * PL_MIB, 1);
    add_series(r, "process/virtual", PL_UNIT_BYTES, false, 1.2, 900 * PL_MIB, 1);
    add_series(r, "process/shared", PL_UNIT_BYTES, true, 0, 4 * PL_MIB, 1);
    add_series(r, "process/fds", PL_UNIT_COUNT, true, 0, 41, 1);
    add_series(r, "process/threads", PL_UNIT_COUNT, true, 0, 12, 1);
    add_series(r, "process/mappings", PL_UNIT_COUNT, true, 0, 388, 1);
    add_series(r, "process/children", PL_UNIT_COUNT, true, 0, 0, 1);
    add_series(r, "heap/malloc", PL_UNIT_BYTES, true, 1, 0, 1);
    add_series(r, "heap/mmap", PL_UNIT_BYTES, true, 0, 64 * PL_MIB, 1);
    add_series(r, "heap/stacks", PL_UNIT_BYTES, true, 0, 96 * PL_MIB, 1);
    add_series(r, "ledger/malloc", PL_UNIT_BYTES, false, 1, 0, CYCLE_S);
    add_series(r, "ledger/slack", PL_UNIT_BYTES, false, 0.04, 12 * PL_MIB, CYCLE_S);
    add_series(r, "ledger/mmap", PL_UNIT_BYTES, false, 0, 60 * PL_MIB, CYCLE_S);
    add_series(r, "ledger/stacks", PL_UNIT_BYTES, false, 0, 2 * PL_MIB, CYCLE_S);
    add_series(r, "ledger/static", PL_UNIT_BYTES, false, 0, 20 * PL_MIB, CYCLE_S);
    add_series(r, "ledger/unexplained", PL_UNIT_BYTES, false, 0, 2 * PL_MIB, CYCLE_S);
    for (int i = 0; i < LIBRARIES; i++) {
        char *name = pl_format("library/libpart%d.so", i);
        add_series(r, name, PL_UNIT_BYTES, false, i < 4 ? 0.2 : 0, PL_MIB, 1);
        free(name);
    }
}

static void add_cycles(pl_recording *r)
{
    r->run.cycles = cycle_at(duration_s);
    leaked_by_cycle = pl_alloc(r->run.cycles + 1, sizeof *leaked_by_cycle);
    for (size_t i = 0; i < PL_COUNT(levels); i++)
        pl_strings_add(&r->levels, levels[i]);
    for (int32_t n = 1; n <= r->run.cycles; n++) {
        PL_PUSH(r->cycles,
                (pl_cycle){ n, level_of(n), (n - 1) * CYCLE_S + drand48(), n * CYCLE_S });
        leaked_by_cycle[n] = leaked_by_cycle[n - 1] + (level_of(n) == SWAMP ? leak_per_load : 0);
    }
}

static void add_symbols(pl_profile *p)
{
    for (int i = 0; i < LIBRARIES; i++)
        PL_PUSH(p->modules, (pl_module){ .path = pl_format("/opt/game/libpart%d.so", i) });
    for (int i = 0; i < FUNCTIONS; i++) {
        pl_location location = { .module = i % LIBRARIES, .offset = 0x1000 + 64 * i };
        PL_PUSH(location.frames,
                (pl_frame){ pl_format("engine::System%d::update_%d(float)", i % 97, i),
                            pl_format("src/system%d.cpp", i % 97), 10 + i % 900, false });
        PL_PUSH(p->locations, location);
    }
}

static double snapshot_time_s(uint32_t snapshot)
{
    return CYCLE_S * floor(duration_s * (snapshot + 1) / SNAPSHOTS / CYCLE_S);
}

static void add_snapshots(pl_profile *p)
{
    for (uint32_t i = 0; i < SNAPSHOTS; i++)
        PL_PUSH(p->snapshots,
                (pl_snapshot){ snapshot_time_s(i), cycle_at(snapshot_time_s(i)), NULL,
                               .has_census = i == SNAPSHOTS - 1 || i == SNAPSHOTS * 7 / 8 - 1 });
    for (int i = 0; i < EPOCHS; i++)
        PL_PUSH(p->epochs, (pl_epoch){ duration_s * i / EPOCHS, duration_s * (i + 1) / EPOCHS,
                                       pl_strdup(levels[SWAMP]), pl_strdup("load") });
}

/* Call paths fan out from one root, as a program's do. */
static pl_stack new_stack(void)
{
    pl_stack stack = { .heap = pl_strdup("malloc") };
    uint32_t path[DEPTH] = { 0 };
    for (int depth = 1; depth < DEPTH; depth++)
        path[depth] = (path[depth - 1] * 7 + 1 + lrand48() % (depth < 4 ? 1 : 3)) % FUNCTIONS;
    for (int depth = DEPTH; depth-- > 0;)
        PL_PUSH(stack.locations, path[depth]);
    return stack;
}

/* A stack whose blocks never die. */
static void add_hoard(pl_profile *p, double (*held)(double), double share)
{
    pl_stack stack = new_stack();
    for (uint32_t i = 0; i < SNAPSHOTS; i++) {
        int64_t bytes = (int64_t)(share * held(snapshot_time_s(i)));
        pl_stack_set_usage(&stack, (pl_usage){ i, bytes, bytes / 1024 });
        for (uint32_t e = 0; p->snapshots.items[i].has_census && e <= i * EPOCHS / SNAPSHOTS; e++) {
            const pl_epoch *epoch = &p->epochs.items[e];
            int64_t born = (int64_t)(share * (held(epoch->to_s) - held(epoch->from_s)));
            if (born)
                PL_PUSH(stack.cohorts, (pl_cohort){ i, e, born, born / 1024 });
        }
    }
    PL_PUSH(p->stacks, stack);
}

/* A stack whose blocks come and go. */
static void add_busy_stack(pl_profile *p)
{
    pl_stack stack = new_stack();
    for (uint32_t i = 0; i < SNAPSHOTS; i++) {
        int64_t blocks = 20 + lrand48() % 10;
        if (!i || lrand48() % SNAPSHOTS < CHANGES_PER_STACK - 1)
            pl_stack_set_usage(&stack, (pl_usage){ i, 256 * blocks, blocks });
        pl_usage now = PL_LAST(stack.usage);
        if (p->snapshots.items[i].has_census)
            PL_PUSH(stack.cohorts, (pl_cohort){ i, i * EPOCHS / SNAPSHOTS, now.bytes, now.blocks });
    }
    PL_PUSH(p->stacks, stack);
}

static void add_profile(pl_profile *p, size_t stacks)
{
    srand48(1);
    add_symbols(p);
    add_snapshots(p);
    add_hoard(p, leaked, 1);
    for (int i = 0; i < CACHE_STACKS; i++)
        add_hoard(p, cached, 1.0 / CACHE_STACKS);
    while (p->stacks.count < stacks)
        add_busy_stack(p);
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return PL_EXIT_ERROR;
    duration_s = CYCLE_S * round(strtod(argv[2], NULL) * PL_HOUR_S / CYCLE_S);
    leak_per_load = strtod(argv[4], NULL);
    pl_recording r = { .run = { .name = pl_strdup("simulated"),
                                .end = PL_END_COMPLETED,
                                .started_at = (double)time(NULL) - duration_s,
                                .duration_s = duration_s,
                                .probe = pl_strdup("stacks") },
                       .criteria = pl_criteria_default() };
    pl_bound_set(&r.criteria.budgets, "process/private", 2 * PL_GIB);
    add_cycles(&r);
    add_all_series(&r);
    add_profile(&r.profile, strtoul(argv[3], NULL, 10));

    pl_error err;
    store *s = store_open(argv[1], STORE_CREATE, &err);
    bool ok = s && store_save(s, &r, &err);
    if (!ok)
        fprintf(stderr, "simulated_night: %s\n", err.message);
    store_close(s);
    pl_recording_clear(&r);
    free(leaked_by_cycle);
    return ok ? 0 : PL_EXIT_ERROR;
}
