#include "daemon/cli/commands.h"
#include "daemon/service/output.h"
#include "report/render/compare_render.h"

static char *render(const void *view, report_style style)
{
    return comparison_render(view, style);
}

static bool load(store *s, const char *run, run_summary *summary, pl_error *err)
{
    int64_t id;
    return store_find_run(s, run, &id, err) && store_load_summary(s, id, summary, err) &&
           summary_complete(s, summary, err);
}

/* Empty if the run lacks the series, or its readings have been dropped. */
static bool load_curve(store *s, const run_summary *summary, const summary_finding *of,
                       pl_readings *out, pl_error *err)
{
    pl_recording whole = { 0 };
    PL_AUTO pl_readings scratch = { 0 };
    bool ok = !of || store_load(s, summary->run.id,
                                &(store_load_options){ .without_profile = true }, &whole, err);
    const pl_recording *role =
        ok && of ? pl_recording_of_role(&whole, of->role, &(pl_error){ 0 }) : NULL;
    const pl_series *series = role ? pl_recording_find_series(role, of->id) : NULL;
    const pl_readings *all = series ? pl_recording_readings(role, series, &scratch, err) : &scratch;
    if (all)
        *out = pl_readings_thin(all);
    pl_recording_clear(&whole);
    return ok && all;
}

static bool deliver(store *s, const run_summary *before, const run_summary *after,
                    const output_settings *output, pl_error *err)
{
    run_summaries earlier = { 0 };
    pl_readings curves[2] = { 0 };
    /* After a fix, the series to see is the one that leaked. */
    const run_summary *worse =
        before->verdict == PL_LEAK && after->verdict != PL_LEAK ? before : after;
    const sighting lead = { worse, summary_lead(worse) };
    bool ok = summary_load_earlier(s, after, &earlier, err) &&
              (!lead.finding || (load_curve(s, before, leak_find(before, lead), &curves[0], err) &&
                                 load_curve(s, after, leak_find(after, lead), &curves[1], err)));
    leak_lives leaks = { 0 };
    PL_EACH (run, earlier)
        leak_lives_add(&leaks, run);
    leak_lives_add(&leaks, after);
    comparison changes = compare_runs(before, after);
    const comparison_view view = { &changes, .leaks = &leaks, .charted = lead.finding,
                                   .curves = { &curves[0], &curves[1] } };
    ok = ok && output_deliver(output, render, &view, err);
    comparison_clear(&changes);
    leak_lives_clear(&leaks);
    PL_CLEAR(curves[0]);
    PL_CLEAR(curves[1]);
    run_summaries_clear(&earlier);
    return ok;
}

static bool compare(void *output, const pl_strings *runs, pl_error *err)
{
    run_summary before = { 0 }, after = { 0 };
    store *s = output_check(output, err) ? output_open_store(output, err) : NULL;
    bool ok = s && load(s, runs->items[0], &before, err) && load(s, runs->items[1], &after, err) &&
              deliver(s, &before, &after, output, err);
    run_summary_clear(&before);
    run_summary_clear(&after);
    store_close(s);
    return ok;
}

int command_compare(int argc, char **argv)
{
    output_settings output = { 0 };
    const option_syntax syntax = {
        .usage = "compare [OPTIONS] BEFORE AFTER",
        .about = "Tells which leaks are new, fixed, faster or slower, and which ceilings moved.\n"
                 "Each run is an id, or a name for the latest run of that name.",
        .examples = "  plateau compare 6 7\n"
                    "  plateau compare main my-branch --format markdown\n",
        .groups = (const option_group[]){ { "Database", db_options, &output },
                                          { "Output", output_options, &output },
                                          { 0 } },
        .least_operands = 2,
        .most_operands = 2,
    };
    return command_execute(&syntax, argc, argv, compare, &output);
}
