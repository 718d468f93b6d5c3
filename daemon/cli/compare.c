#include "daemon/cli/commands.h"
#include "daemon/service/output.h"
#include "report/history/summary.h"
#include "report/render/compare_render.h"

static char *render(const void *changes, report_style style)
{
    return comparison_render(changes, style);
}

static bool load(store *s, const char *run, run_summary *summary, pl_error *err)
{
    int64_t id;
    return store_find_run(s, run, &id, err) && store_load_summary(s, id, summary, err) &&
           summary_complete(s, summary, err);
}

static bool compare(void *output, const pl_strings *runs, pl_error *err)
{
    run_summary before = { 0 }, after = { 0 };
    store *s = output_check(output, err) ? output_open_store(output, err) : NULL;
    bool ok = s && load(s, runs->items[0], &before, err) && load(s, runs->items[1], &after, err);
    if (ok) {
        comparison changes = compare_runs(&before, &after);
        ok = output_deliver(output, render, &changes, err);
        comparison_clear(&changes);
    }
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
