#include <inttypes.h>

#include "daemon/cli/commands.h"
#include "daemon/service/output.h"
#include "daemon/snapshots/symbol_queue.h"
#include "report/findings/findings.h"
#include "report/render/diff_render.h"

typedef struct {
    char *run, *role, *heap;
    int64_t top;
    bool list;
    output_settings output;
} diff_settings;

static const option diff_options[] = {
    { "run", "RUN", "an id, or a name for its latest run (default: the latest)", option_text,
      offsetof(diff_settings, run), false },
    { "role", "NAME", "of a run with several roles, this one (default: the first)", option_text,
      offsetof(diff_settings, role), false },
    { "heap", "NAME", "only the call stacks of this heap", option_text,
      offsetof(diff_settings, heap), false },
    { "top", "N", "show this many call stacks (default: 20, in JSON all)", option_count,
      offsetof(diff_settings, top), false },
    { "list", NULL, "list the run's snapshots instead", option_flag, offsetof(diff_settings, list),
      false },
    { 0 },
};

static char *render_diff(const void *diff, report_style style)
{
    return diff_render(diff, style);
}

static char *render_list(const void *recording, report_style style)
{
    return diff_render_snapshots(recording, style);
}

static bool choose_snapshots(const pl_recording *recording, const pl_strings *names,
                             uint32_t *before, uint32_t *after, pl_error *err)
{
    *after = (uint32_t)recording->profile.snapshots.count - 1;
    if (names->count)
        return diff_find_snapshot(recording, names->items[0], before, err) &&
               (names->count < 2 || diff_find_snapshot(recording, names->items[1], after, err));
    if (!*after)
        return pl_fail(err, "run %" PRId64 " has only one snapshot", recording->run.id);
    findings found = { 0 };
    if (!findings_build(recording, &(findings_options){ .deciding_only = true }, &found, err))
        return false;
    *before = diff_default_baseline(recording, found.warm_up_s);
    findings_clear(&found);
    return true;
}

static bool show(const pl_recording *recording, const diff_settings *settings,
                 const pl_strings *names, pl_error *err)
{
    if (!recording->profile.snapshots.count)
        return pl_fail(err,
                       "run %" PRId64 " has no snapshots of call stacks; they come from --probe "
                       "stacks, UMDH logs and heap dumps",
                       recording->run.id);
    if (settings->list)
        return output_deliver(&settings->output, render_list, recording, err);
    uint32_t before = 0, after = 0;
    snapshot_diff diff = { 0 };
    bool ok = choose_snapshots(recording, names, &before, &after, err) &&
              diff_build(recording, before, after, settings->heap, &diff, err);
    diff.most_shown = (size_t)settings->top;
    ok = ok && output_deliver(&settings->output, render_diff, &diff, err);
    diff_clear(&diff);
    return ok;
}

static bool check_formats(const output_settings *output, pl_error *err)
{
    report_style style;
    if (!output_check(output, err))
        return false;
    bool junit = report_style_named(output->format, &style, err) && style.format == FORMAT_JUNIT;
    PL_EACH (path, output->reports)
        junit |= report_style_of_file(*path, &style, err) && style.format == FORMAT_JUNIT;
    return !junit || pl_fail(err, "a diff passes no verdict, so it has no JUnit form");
}

static bool diff(void *context, const pl_strings *names, pl_error *err)
{
    const diff_settings *settings = context;
    pl_recording recording = { 0 }, *role;
    store *s =
        check_formats(&settings->output, err) ? output_open_store(&settings->output, err) : NULL;
    bool ok = s && snapshots_load_run(s, settings->run, NULL, &recording, err) &&
              (role = pl_recording_of_role(&recording, settings->role, err)) &&
              show(role, settings, names, err);
    pl_recording_clear(&recording);
    store_close(s);
    return ok;
}

int command_diff(int argc, char **argv)
{
    diff_settings settings = { 0 };
    const option_syntax syntax = {
        .usage = "diff [OPTIONS] [BASELINE [SNAPSHOT]]",
        .about = "Compares two snapshots of a run: every heap's total, then the call stacks that\n"
                 "grew most. By default from the end of warm-up to the last. A snapshot is a\n"
                 "label, first, last, a number from --list, cycle:N, or a time such as 30m.",
        .examples = "  plateau diff\n"
                    "  plateau diff --heap mmap cycle:100 last\n"
                    "  plateau diff --run arena before-boss after-boss\n",
        .groups = (const option_group[]){ { "Snapshots", diff_options, &settings },
                                          { "Database", db_options, &settings.output },
                                          { "Output", output_options, &settings.output },
                                          { 0 } },
        .most_operands = 2,
    };
    return command_execute(&syntax, argc, argv, diff, &settings);
}
