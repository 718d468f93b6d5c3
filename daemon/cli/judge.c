/* plateau judge: the verdict on a recording made by another tool. */
#include <string.h>

#include "daemon/cli/commands.h"
#include "daemon/service/output.h"
#include "probes/import/import.h"
#include "probes/symbols/symbols.h"
#include "report/alerting/alerting.h"
#include "report/findings/findings.h"
#include "report/stacks/suppressions.h"
#include "store/base/os/files.h"
#include "store/base/text.h"

typedef struct {
    import_options import;
    pl_criteria criteria;
    output_settings output;
    char *name, *revision;
    bool alerts, symbols;
} judge_settings;

/* The position of text among the words. */
static bool choose(const char *text, const char *const *words, size_t count, int *position,
                   pl_error *err)
{
    if ((*position = pl_name_position(text, words, count)) >= 0)
        return true;
    PL_AUTO pl_buffer list = { 0 };
    for (size_t i = 0; i < count; i++)
        pl_buffer_printf(&list, " %s", words[i]);
    pl_fail(err, "'%s' is none of:%s", text, list.bytes);
    return false;
}

static bool parse_unit(void *field, const char *text, pl_error *err)
{
    import_options *options = field;
    options->in_percent = !strcmp(text, "%") || !strcmp(text, "percent");
    options->unit_bytes = !strcmp(text, "pages") ? 4096 : pl_size_unit(text);
    return options->in_percent || options->unit_bytes ||
           pl_fail(err, "'%s' is not a unit, such as B, KiB, MiB, MB, pages or percent", text);
}

static bool parse_time_unit(void *field, const char *text, pl_error *err)
{
    static const char *const words[] = { "ns", "us", "ms", "s", "min", "h", "d" };
    static const double seconds[] = { 1e-9, 1e-6, 1e-3, 1, 60, PL_HOUR_S, PL_DAY_S };
    int position;
    if (!choose(text, words, PL_COUNT(words), &position, err))
        return false;
    *(double *)field = seconds[position];
    return true;
}

static bool parse_separator(void *field, const char *text, pl_error *err)
{
    static const char *const words[] = { ",", ";", "|", "tab", "blanks", "none" };
    int position;
    if (!choose(text, words, PL_COUNT(words), &position, err))
        return false;
    *(char *)field = ",;|\t \n"[position];
    return true;
}

static bool parse_decimal_mark(void *field, const char *text, pl_error *err)
{
    static const char *const words[] = { "point", "comma", ".", "," };
    int position;
    if (!choose(text, words, PL_COUNT(words), &position, err))
        return false;
    *(char *)field = ".,"[position % 2];
    return true;
}

static bool parse_date_order(void *field, const char *text, pl_error *err)
{
    static const char *const words[] = { "dmy", "mdy", "ymd" };
    static const date_order orders[] = { DATES_DAY_FIRST, DATES_MONTH_FIRST, DATES_YEAR_FIRST };
    int position;
    if (!choose(text, words, PL_COUNT(words), &position, err))
        return false;
    *(date_order *)field = orders[position];
    return true;
}

static bool parse_radix(void *field, const char *text, pl_error *err)
{
    static const char *const words[] = { "10", "16" };
    int position;
    if (!choose(text, words, PL_COUNT(words), &position, err))
        return false;
    *(int *)field = position ? 16 : 10;
    return true;
}

static bool parse_time(void *field, const char *text, pl_error *err)
{
    return timestamp_parse_unix(text, field, err);
}

#define IMPORT(field) offsetof(import_options, field)

static const option reading_options[] = {
    { "column", "NAME", "Judge these columns, by name, part of a name, or number; repeatable",
      option_texts, IMPORT(columns), true },
    { "time-column", "NAME", "The column of times", option_text, IMPORT(time_column), false },
    { "subject-column", "NAME", "The column that tells processes apart, or none", option_text,
      IMPORT(subject_column), false },
    { "pattern", "REGEX", "Finds the readings in a log: (?<size>...), and time, label or subject",
      option_text, IMPORT(pattern), false },
    { "time-unit", "UNIT", "Of times that are bare numbers: ns, us, ms, s, min, h or d",
      parse_time_unit, IMPORT(time_unit_s), false },
    { "unit", "UNIT", "The unit of bare numbers: B, KiB, MiB, MB, pages, percent...", parse_unit, 0,
      false },
    { "interval", "T", "The time between rows or dumps that have no clock", option_period,
      IMPORT(interval_s), false },
    { "encoding", "NAME", "Of text that is neither UTF-8 nor marked, such as windows-1252",
      option_text, IMPORT(encoding), false },
    { "separator", "SEPARATOR", "Between cells: , ; | tab blanks none", parse_separator,
      IMPORT(separator), false },
    { "decimal", "MARK", "The decimal mark: point or comma", parse_decimal_mark,
      IMPORT(decimal_mark), false },
    { "date-order", "ORDER", "Of dates such as 03/04/26: dmy, mdy or ymd", parse_date_order,
      IMPORT(dates), false },
    { "radix", "N", "Of the numbers in a UMDH comparison: 16, or 10 if it was made with -d",
      parse_radix, IMPORT(radix), false },
    { "input-format", "FORMAT", "table, log, pidstat, mprof, umdh, massif, heap or prometheus",
      option_text, IMPORT(format), false },
    { 0 },
};

static const option prometheus_options[] = {
    { "query", "PROMQL", "What to fetch (default: process_resident_memory_bytes)", option_text,
      IMPORT(query), false },
    { "range", "T", "How far back (default 1d)", option_period, IMPORT(range_s), false },
    { "end", "TIME", "Of the range, such as 2026-04-01T07:00Z (default: now)", parse_time,
      IMPORT(end_unix_s), false },
    { "step", "T", "Between points; no finer than the scrapes (default 1m)", option_period,
      IMPORT(step_s), false },
    { "one-life", NULL, "Do not treat a fall in memory as a restart", option_flag, IMPORT(one_life),
      false },
    { "token-file", "FILE", "Holds a bearer token for the server", option_text, IMPORT(token_path),
      false },
    { 0 },
};

static const option result_options[] = {
    { "alerts", NULL, "Also list the alerts that a live run would have raised", option_flag,
      offsetof(judge_settings, alerts), false },
    { "symbols", NULL,
      "Name a dump's frames from the programs on this machine, if they are unchanged", option_flag,
      offsetof(judge_settings, symbols), false },
    { "db", "FILE", "Keep the result here, for report and compare (default: store nothing)",
      option_text, offsetof(judge_settings, output.db), false },
    { "name", "NAME", "The stored run's name (default: the file's)", option_text,
      offsetof(judge_settings, name), false },
    { "revision", "TEXT", "What was recorded, such as a commit or a version", option_text,
      offsetof(judge_settings, revision), false },
    { 0 },
};

/* A URL may hold a password, so it is not kept. */
static char *command_line(int argc, char **argv)
{
    pl_buffer line = { 0 };
    pl_buffer_add_text(&line, "plateau judge");
    for (int i = 0; i < argc; i++) {
        pl_buffer_add_text(&line, " ");
        pl_add_shell_word(&line,
                          import_is_url(argv[i]) && strpbrk(argv[i], "@?") ? "URL" : argv[i]);
    }
    return pl_buffer_take(&line);
}

/* Only on request: a dump has no build ids to show that a file is still the one that ran. */
static void name_frames(pl_profile *profile, uint32_t module)
{
    PL_LIST(pl_location) unnamed = { 0 };
    PL_EACH (location, profile->locations)
        if (location->module == module && !location->frames.count)
            PL_PUSH(unnamed, *location);
    if (!unnamed.count)
        return;
    pl_module *m = &profile->modules.items[module];
    m->hint = symbols_resolve(&(symbols_source){ .module = m }, unnamed.items, unnamed.count);
    const pl_location *next = unnamed.items;
    PL_EACH (location, profile->locations)
        if (location->module == module && !location->frames.count)
            *location = *next++;
    free(unnamed.items);
}

/* The text report shows the notes itself. */
static void print_notes(const output_settings *output, const pl_recording *recording)
{
    if (output->format && strcmp(output->format, "text") != 0)
        PL_EACH (event, recording->events)
            fprintf(stderr, "plateau: %s\n", event->text);
}

static bool check_bounds(const pl_criteria *criteria, const pl_recording *recording, pl_error *err)
{
    PL_AUTO_OF(pl_strings) names = { 0 };
    PL_EACH (series, recording->series)
        pl_strings_add(&names, series->name);
    bool ok = pl_criteria_check_series(criteria, &names, err);
    return ok;
}

/* A leak in one process stands although another cannot be judged. Any other result is refused. */
static bool check_shows_leak(const pl_recording *recording, const pl_error *no_pass, pl_error *err)
{
    findings found = { 0 };
    bool ok = findings_build(recording, NULL, &found, err) &&
              (found.verdict == PL_LEAK || pl_fail(err, "%s", no_pass->message));
    findings_clear(&found);
    return ok;
}

static bool judge(const judge_settings *settings, const pl_strings *inputs, pl_recording *recording,
                  pl_exit_status *status, pl_error *err)
{
    const char *suppressions = settings->criteria.suppressions;
    pl_error no_pass = { 0 };
    if (!output_check(&settings->output, err) ||
        (suppressions && !suppressions_check(suppressions, err)) ||
        !import_recording(&settings->import, inputs, recording, &no_pass, err) ||
        !check_bounds(&settings->criteria, recording, err))
        return false;
    for (uint32_t i = 0; settings->symbols && i < recording->profile.modules.count; i++)
        name_frames(&recording->profile, i);
    if (settings->name)
        pl_replace(&recording->run.name, settings->name);
    pl_replace(&recording->run.revision, settings->revision);
    recording->criteria = pl_criteria_copy(&settings->criteria);
    if ((*no_pass.message && !check_shows_leak(recording, &no_pass, err)) ||
        (settings->alerts && !alerting_replay(recording, err)))
        return false;

    store *s = NULL;
    bool ok = !settings->output.db || ((s = store_open(settings->output.db, STORE_CREATE, err)) &&
                                       store_save(s, recording, err));
    ok = ok && output_recording(&settings->output, recording, s, status, err);
    if (ok)
        print_notes(&settings->output, recording);
    store_close(s);
    return ok;
}

int command_judge(int argc, char **argv)
{
    judge_settings settings = { .criteria = pl_criteria_default() };
    const option_syntax syntax = {
        .usage = "judge [OPTIONS] FILE...",
        .about = "Judges a recording made by another tool: a table (CSV, perfmon, docker stats,\n"
                 "top, sar, jstat...), a log, heap profiles (UMDH, massif, pprof, jemalloc...) or\n"
                 "Prometheus. FILE may be gzipped, - for standard input, or a Prometheus's URL.",
        .examples = "  plateau judge memory.csv\n"
                    "  plateau judge --report leak.html Umdh_*.txt\n"
                    "  plateau judge --unit KiB --interval 1s rss.txt\n"
                    "  plateau judge --pattern 'pool=(?<size>\\S+)' game.log\n"
                    "  plateau judge --range 7d http://localhost:9090\n",
        .groups = (const option_group[]){ { "Reading", reading_options, &settings.import },
                                          { "Prometheus", prometheus_options, &settings.import },
                                          { "Verdict", criteria_options, &settings.criteria },
                                          { "Result", result_options, &settings },
                                          { "Output", output_options, &settings.output },
                                          { 0 } },
        .least_operands = 1,
        .most_operands = SIZE_MAX,
    };
    parsed_arguments given;
    int status;
    if (command_parse(&syntax, argc, argv, &given, &status)) {
        pl_recording recording = { .run = { .command = command_line(argc, argv),
                                            .directory = os_current_folder() } };
        pl_exit_status verdict;
        pl_error err;
        status = arguments_apply(&given, &err) &&
                         judge(&settings, &given.operands, &recording, &verdict, &err)
                     ? (int)verdict
                     : command_fail(&err);
        pl_recording_clear(&recording);
    }
    arguments_clear(&given);
    import_options_clear(&settings.import);
    pl_criteria_clear(&settings.criteria);
    output_settings_clear(&settings.output);
    free(settings.name);
    free(settings.revision);
    return status;
}
