/* stacks_bench verdicts RUNS STACKS SNAPSHOTS FIRST_SEED: scores the suspects of simulated runs.
 * stacks_bench night DB STACKS CHANGING: records eight hours of snapshots, then loads and judges.
 * Both print lines of a name and a number. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "daemon/snapshots/plan.h"
#include "store/sqlite/profile.h"
#include "tests/unit/report/simulated_stacks.h"

enum { CYCLES = 300, LEAK_KINDS = SIM_KINDS - SIM_FIRST_LEAK };

static sim_kind kind_of(uint32_t stack)
{
    return stack < LEAK_KINDS ? SIM_FIRST_LEAK + stack : stack % SIM_FIRST_LEAK;
}

static void score_verdicts(int runs, uint32_t stacks, int snapshots, unsigned seed)
{
    int named[SIM_KINDS] = { 0 }, confirmed[SIM_KINDS] = { 0 }, false_alarms = 0;
    for (int run = 0; run < runs; run++) {
        simulation sim = sim_begin(CYCLES, snapshots, seed + (unsigned)run);
        for (uint32_t i = 0; i < LEAK_KINDS + stacks; i++) {
            char *path = pl_format("%s_%u system_%u main", sim_names[kind_of(i)], i, i % 37);
            sim_add(&sim, kind_of(i), path);
            free(path);
        }
        suspect_list suspects = sim_suspects(&sim);
        bool false_alarm = false;
        PL_EACH (s, suspects) {
            sim_kind kind = kind_of(s->stacks.items[0]);
            named[kind] += s->trend.verdict == PL_LEAK;
            confirmed[kind] += s->confirmed;
            false_alarm |= s->confirmed && (int)kind < SIM_FIRST_LEAK;
        }
        false_alarms += false_alarm;
        suspects_clear(&suspects);
        sim_end(&sim);
    }
    printf("false_alarms %d\n", false_alarms);
    for (int kind = 0; kind < SIM_KINDS; kind++) {
        const char *truth = kind < SIM_FIRST_LEAK ? "bounded" : "leak";
        printf("%s.named.%s %d\n", truth, sim_names[kind], named[kind]);
        printf("%s.confirmed.%s %d\n", truth, sim_names[kind], confirmed[kind]);
    }
}

enum { NIGHT_S = 8 * 3600, CYCLE_S = 160, DEPTH = 24, LOCATIONS = 20000, STRETCHES = 48 };

static void add_code(pl_profile *profile, uint32_t stacks)
{
    PL_PUSH(profile->modules, (pl_module){ .path = pl_strdup("/opt/game/bin/server") });
    for (uint32_t i = 0; i < LOCATIONS; i++) {
        pl_location location = { .offset = 16 * i };
        PL_PUSH(location.frames,
                (pl_frame){ pl_format("game::World::update_%u(float)", i / 3),
                            pl_format("/src/game/world_%u.cpp", i / 40), i, false });
        PL_PUSH(profile->locations, location);
    }
    for (uint32_t i = 0; i < stacks; i++) {
        pl_stack stack = { .heap = pl_strdup("malloc") };
        for (int depth = 0; depth < DEPTH; depth++)
            PL_PUSH(stack.locations, (uint32_t)lrand48() % (LOCATIONS >> depth / 2));
        PL_PUSH(profile->stacks, stack);
    }
    for (int i = 0; i < STRETCHES; i++)
        PL_PUSH(profile->epochs, (pl_epoch){ .from_s = NIGHT_S * (double)i / STRETCHES,
                                             .to_s = NIGHT_S * (i + 1.0) / STRETCHES });
}

/* The first `changing` stacks differ at every snapshot; the rest date from start-up. */
static store_snapshot next_snapshot(snapshot_plan *plan, int second, uint32_t stacks,
                                    uint32_t changing)
{
    store_snapshot batch = { 0 };
    if (!plan->taken)
        add_code(&batch.added, stacks);
    bool census = plan_census_due(plan, second);
    for (uint32_t i = 0; i < stacks; i++) {
        int64_t blocks = i < changing ? 1 + lrand48() % 1000 : 10;
        uint32_t epoch = i < changing ? (uint32_t)((second - 1) * STRETCHES / NIGHT_S) : 0;
        if (i < changing || !plan->taken)
            PL_PUSH(batch.changes, (store_holding){ i, 0, 200 * blocks, blocks });
        if (census)
            PL_PUSH(batch.cohorts, (store_holding){ i, epoch, 200 * blocks, blocks });
    }
    PL_PUSH(batch.added.snapshots, (pl_snapshot){ second, PL_NO_CYCLE, NULL, census });
    plan_place(plan, &batch);
    return batch;
}

static bool record_night(const char *path, uint32_t stacks, uint32_t changing, pl_error *err)
{
    store_writer *writer = store_writer_open(path, err);
    if (!writer)
        return false;
    pl_criteria criteria = pl_criteria_default();
    store_recorder *recorder =
        store_recorder_begin(writer, &(pl_run){ .name = "night" }, &criteria);
    snapshot_plan plan = { 0 };
    bool ok = true;
    for (int second = CYCLE_S; ok && second <= NIGHT_S; second += CYCLE_S)
        if (plan_snapshot_due(&plan, second)) {
            store_snapshot batch = next_snapshot(&plan, second, stacks, changing);
            store_record_snapshot(recorder, &batch);
            ok = plan.taken % 16 || store_writer_flush(writer, err);
        }
    plan_clear(&plan);
    store_recorder_close(recorder);
    store_writer_close(writer);
    return ok;
}

static double cpu_s(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static bool time_night(const char *path, pl_error *err)
{
    pl_recording recording = { 0 };
    double start_s = cpu_s();
    store *s = store_open(path, STORE_READ, err);
    bool ok = s && store_load(s, 1, NULL, &recording, err);
    double loaded_s = cpu_s();
    findings found = { 0 };
    ok = ok && findings_build(&recording, NULL, &found, err);
    printf("load_s %f\njudge_s %f\nsnapshots %zu\n", loaded_s - start_s, cpu_s() - loaded_s,
           recording.profile.snapshots.count);
    findings_clear(&found);
    pl_recording_clear(&recording);
    store_close(s);
    return ok;
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

int main(int argc, char **argv)
{
    pl_error err = { .message = "see the top of stacks_bench.c for its arguments" };
    if (argc == 6 && !strcmp(argv[1], "verdicts")) {
        score_verdicts(number(argv[2]), number(argv[3]), number(argv[4]), number(argv[5]));
        return 0;
    }
    if (argc == 5 && !strcmp(argv[1], "night") &&
        record_night(argv[2], number(argv[3]), number(argv[4]), &err) && time_night(argv[2], &err))
        return 0;
    fprintf(stderr, "%s\n", err.message);
    return 2;
}
