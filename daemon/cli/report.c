#include <time.h>

#include "daemon/cli/commands.h"
#include "daemon/service/output.h"
#include "daemon/snapshots/symbol_queue.h"
#include "report/render/report.h"

typedef struct {
    double since_s; /* 0: one run */
    pl_strings debug_folders;
    output_settings output;
} report_settings;

static const option report_options[] = {
    { "since", "T", "One digest of the runs of the last T, by session", option_period,
      offsetof(report_settings, since_s), false },
    { "debug-dir", "DIR", "Look here for missing symbols, and keep those found; repeatable",
      option_texts, offsetof(report_settings, debug_folders), true },
    { 0 },
};

static char *render_digest(const void *runs, report_style style)
{
    return digest_render(runs, style);
}

static bool report_since(store *s, double since_s, const output_settings *output, pl_error *err)
{
    summary_filter filter = { .active_since = (double)time(NULL) - since_s };
    digest runs = { 0 };
    bool ok = digest_load(s, &filter, DIGEST_SESSIONS, &runs, err) &&
              output_deliver(output, render_digest,
                             &(digest_view){ &runs, output_linker(store_path(s)) }, err);
    digest_clear(&runs);
    return ok;
}

static bool report_one(store *s, const char *run, const pl_strings *debug_folders,
                       const output_settings *output, pl_error *err)
{
    pl_recording recording = { 0 };
    run_report r = { 0 };
    bool ok =
        snapshots_load_run(s, run, NULL, &recording, err) &&
        (!debug_folders->count || snapshots_resolve_symbols(s, &recording, debug_folders, err)) &&
        report_build_stored(&recording, s, &r, err);
    if (ok && debug_folders->count)
        output_keep_summaries(s, &r); /* the suspects have new names */
    ok = ok && output_deliver(output, output_render_report, &r, err);
    report_clear(&r);
    pl_recording_clear(&recording);
    return ok;
}

static bool show(void *context, const pl_strings *operands, pl_error *err)
{
    const report_settings *settings = context;
    const output_settings *output = &settings->output;
    const char *run = operands->count ? operands->items[0] : NULL;
    if (settings->since_s && (run || settings->debug_folders.count))
        return pl_fail(err, "--since covers all runs, so it cannot go with '%s'",
                       run ? run : "--debug-dir");
    store_access access = settings->debug_folders.count ? STORE_UPDATE : STORE_READ;
    store *s = output_check(output, err) ? store_open(settings_db_path(output), access, err) : NULL;
    bool ok = s && (settings->since_s ? report_since(s, settings->since_s, output, err)
                                      : report_one(s, run, &settings->debug_folders, output, err));
    store_close(s);
    return ok;
}

int command_report(int argc, char **argv)
{
    report_settings settings = { 0 };
    const option_syntax syntax = {
        .usage = "report [OPTIONS] [RUN]",
        .about = "Judges a stored run, also one in progress, and prints its report. RUN is an id,\n"
                 "or a name for the latest run of that name; without it, the latest of all.",
        .examples = "  plateau report\n"
                    "  plateau report arena --report arena.html\n"
                    "  plateau report --since 24h --format markdown\n",
        .groups = (const option_group[]){ { "Report", report_options, &settings },
                                          { "Database", db_options, &settings.output },
                                          { "Output", output_options, &settings.output },
                                          { 0 } },
        .most_operands = 1,
    };
    return command_execute(&syntax, argc, argv, show, &settings);
}
