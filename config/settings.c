#include "config/settings.h"

#include <math.h>
#include <string.h>

#include "store/base/buffer.h"
#include "store/base/text.h"

#define MAX_SUPPRESSION_BYTES (1 << 20)
#define DEFAULT_HOLDERS_LIMIT (4.0 * (1 << 30))
#define MAX_ROLE_BYTES 32
#define DEFAULT_DISPLAY_SIZE "1280x1024"

static const char *const probe_modes[] = { "off", "counts", "stacks" };

const char *probe_mode_name(probe_mode mode)
{
    return probe_modes[mode];
}

static bool parse_runtimes(void *field, const char *text, pl_error *err)
{
    static const char *const modes[] = { "auto", "off", "collect" };
    int position = pl_name_position(text, modes, PL_COUNT(modes));
    if (position < 0)
        return pl_fail(err, "'%s' is not auto, off or collect", text);
    *(runtimes_mode *)field = (runtimes_mode)position;
    return true;
}

static bool parse_probe(void *field, const char *text, pl_error *err)
{
    int position = pl_name_position(text, probe_modes, PL_COUNT(probe_modes));
    if (position < 0)
        return pl_fail(err, "'%s' is not off, counts or stacks", text);
    *(probe_mode *)field = (probe_mode)position;
    return true;
}

static bool parse_holders(void *field, const char *text, pl_error *err)
{
    static const char *const modes[] = { "auto", "on", "off" };
    int position = pl_name_position(text, modes, PL_COUNT(modes));
    if (position < 0)
        return pl_fail(err, "'%s' is not auto, on or off", text);
    *(holders_mode *)field = (holders_mode)position;
    return true;
}

bool option_time_of_day(void *field, const char *text, pl_error *err)
{
    char hour[3], minute[3];
    int length = 0;
    if (sscanf(text, "%2[0-9]:%2[0-9]%n", hour, minute, &length) == 2 && !text[length] &&
        minute[1]) {
        long hours = strtol(hour, NULL, 10), minutes = strtol(minute, NULL, 10);
        *(int *)field = (int)(60 * hours + minutes);
        if (hours < 24 && minutes < 60)
            return true;
    }
    return pl_fail(err, "'%s' is not a time of day, such as 07:30 or 22:00", text);
}

static bool parse_levels(void *field, const char *text, pl_error *err)
{
    for (const char *at = text;; at++) {
        at += strspn(at, " ");
        size_t length = strcspn(at, ","), trimmed = length;
        while (trimmed && at[trimmed - 1] == ' ')
            trimmed--;
        if (!trimmed)
            return pl_fail(err, "'%s' has an empty level name", text);
        PL_PUSH(*(pl_strings *)field, pl_copy(at, trimmed));
        at += length;
        if (!*at)
            return true;
    }
}

static bool parse_assignment(void *field, const char *text, pl_error *err)
{
    if (*text == '=' || !strchr(text, '='))
        return pl_fail(err, "'%s' is not NAME=VALUE", text);
    return option_texts(field, text, err);
}

static bool parse_seed(void *field, const char *text, pl_error *err)
{
    return option_whole_number(text, 0, INT64_MAX, field, err);
}

bool role_name_check(const char *name, pl_error *err)
{
    PL_AUTO char *clean = pl_text_line(name);
    bool ok =
        *name && strlen(name) <= MAX_ROLE_BYTES && !strpbrk(name, ":/=,") && !strcmp(name, clean);
    return ok || pl_fail(err, "'%s' cannot be a role: use up to %d bytes, without : / = or a comma",
                         name, MAX_ROLE_BYTES);
}

static bool parse_display(void *field, const char *text, pl_error *err)
{
    char width[5], height[5];
    int length = 0;
    if (!strcmp(text, "virtual"))
        return option_text(field, DEFAULT_DISPLAY_SIZE, err);
    if (sscanf(text, "virtual:%4[0-9]x%4[0-9]%n", width, height, &length) == 2 && !text[length] &&
        *width != '0' && *height != '0')
        return option_text(field, strchr(text, ':') + 1, err);
    return pl_fail(
        err, "'%s' is not virtual or virtual:WIDTHxHEIGHT; for a display that exists, set DISPLAY",
        text);
}

static bool is_series_name(const char *name)
{
    static const char *const families[] = { "heap/",   "library/", "gauge/",
                                            "import/", "ledger/",  "executable/" };
    static const char *const of_process[] = {
        "process/private",  "process/shared", "process/shared-mapped", "process/shared-unseen",
        "process/gpu",      "process/fds",    "process/threads",       "process/mappings",
        "process/children", "process/rss",    "process/virtual",       "process/handles",
        "process/gdi",      "process/user",
    };
    for (size_t i = 0; i < PL_COUNT(families); i++)
        if (pl_starts_with(name, families[i]))
            return strcmp(name, families[i]) != 0;
    return pl_name_position(name, of_process, PL_COUNT(of_process)) >= 0;
}

static bool parse_bound(void *field, const char *text, pl_error *err)
{
    const char *equals = strrchr(text, '=');
    if (!equals)
        return pl_fail(err, "'%s' is not SERIES=SIZE, such as process/private=2GiB", text);
    PL_AUTO char *series = pl_copy(text, equals - text);
    double value;
    bool ok = is_series_name(pl_series_without_role(series)) ||
              pl_fail(err, "'%s' is not a series, such as process/private or heap/malloc", series);
    ok = ok && pl_parse_size(equals + 1, &value, err);
    if (ok)
        pl_bound_set(field, series, value);
    return ok;
}

static bool parse_suppressions(void *field, const char *path, pl_error *err)
{
    char **all = field;
    PL_AUTO pl_buffer file = { 0 };
    bool ok = pl_buffer_read_text(&file, path, MAX_SUPPRESSION_BYTES, err);
    if (ok) {
        char *joined = pl_format("%s%s\n", *all ? *all : "", file.bytes);
        free(*all);
        *all = joined;
    }
    return ok;
}

#define SESSION(field) offsetof(session_settings, field)
#define WORKLOAD(field) offsetof(session_settings, workload.field)
#define CRITERIA(field) offsetof(pl_criteria, field)
#define OUTPUT(field) offsetof(output_settings, field)

const option session_options[] = {
    { "name", "NAME", "The session's name; runs of one name are compared night by night",
      option_text, SESSION(name), false },
    { "revision", "TEXT", "What is tested (default: the git commit of the target's directory)",
      option_text, SESSION(revision), false },
    { "duration", "T", "Stop after this long", option_period, SESSION(duration_s), false },
    { "cycles", "N", "Stop after this many cycles", option_count, SESSION(cycles), false },
    { "until", "HH:MM", "Stop at this local time", option_time_of_day, SESSION(until_minute),
      false },
    { "extend", "T", "If the verdict is undecided at that end, go on for at most this long",
      option_duration, SESSION(extend_s), false },
    { "interval", "T", "Sampling period (default 1s); each cycle's end is read too", option_period,
      SESSION(interval_s), false },
    { "probe", "MODE", "off, counts (exact totals) or stacks (every block; the default)",
      parse_probe, SESSION(probe), false },
    { "runtimes", "MODE", "Live heaps of scripts: auto, off, or collect (in a watched process too)",
      parse_runtimes, SESSION(runtimes), false },
    { "holders", "WHEN", "Find what holds the blocks at the end: auto (not in a watch), on or off",
      parse_holders, SESSION(holders), false },
    { "holders-limit", "SIZE", "Leave out a process with more memory than this (default 4GiB)",
      option_size, SESSION(holders_limit_bytes), false },
    { "no-children", NULL, "Measure a watched process alone, such as a supervisor", option_flag,
      SESSION(no_children), false },
    { "allow-crashes", NULL, "Report crashes of workers and other children, but do not fail",
      option_flag, SESSION(allow_crashes), false },
    { 0 },
};

const option launch_options[] = {
    { "pty", NULL, "Give the target a terminal instead of pipes", option_switch, WORKLOAD(pty),
      false },
    { "env", "NAME=VALUE", "Set a variable for the target alone; repeatable", parse_assignment,
      WORKLOAD(environment), true },
    { "directory", "DIR", "Start the target here", option_text, WORKLOAD(directory), false },
    { "display", "KIND", "virtual, or virtual:1920x1080: give the target a private X display",
      parse_display, WORKLOAD(display), false },
    { "guard", "SIZE",
      "End the target when it holds this much (default: when it is about to exhaust the machine; "
      "0: never)",
      option_size, SESSION(guard_bytes), false },
    { "abort-over-budget", NULL,
      "Abort the target at the allocation that takes a custom heap over its budget", option_flag,
      SESSION(abort_over_budget), false },
    { 0 },
};

const option cycle_options[] = {
    { "ready", "REGEX", "Start cycling when a line of output matches", option_pattern,
      WORKLOAD(ready), false },
    { "send", "TEXT", "Each cycle, type this line; {} stands for the level", option_text,
      WORKLOAD(send), false },
    { "key", "KEY", "Each cycle, press this key in the target's window, such as F9 or ctrl+n",
      option_text, WORKLOAD(key), false },
    { "expect", "REGEX", "Each cycle, wait for a line that matches", option_pattern,
      WORKLOAD(expect), false },
    { "fail", "REGEX", "A line that matches means that the test is broken", option_pattern,
      WORKLOAD(fail), false },
    { "cycle", "COMMAND",
      "Each cycle, run this shell command with $PLATEAU_LEVEL, $PLATEAU_CYCLE and $PLATEAU_PID",
      option_text, WORKLOAD(cycle_command), false },
    { "each", "A,B,C", "Rotate these levels", parse_levels, WORKLOAD(levels), true },
    { "hold", "T", "Stay this long in each cycle before its reading", option_duration,
      WORKLOAD(hold_s), false },
    { "timeout", "T", "A longer step means that the target hung (default 5m)", option_period,
      WORKLOAD(timeout_s), false },
    { "scenario", "FILE", "Drive the cycles from this Lua script", option_text,
      WORKLOAD(script_path), false },
    { "param", "NAME=VALUE", "A parameter for the script; repeatable", parse_assignment,
      WORKLOAD(parameters), true },
    { "seed", "N", "Seed the script's random numbers", parse_seed, WORKLOAD(seed), false },
    { "replay", "RUN", "Repeat the actions of a stored run, by its id or name", option_text,
      SESSION(replay_run), false },
    { "dry-run", NULL, "Do a few cycles with the transcript on screen, and store nothing",
      option_flag, SESSION(dry_run), false },
    { 0 },
};

const option criteria_options[] = {
    { "budget", "SERIES=SIZE", "Exceeding it ends and fails the run; repeatable", parse_bound,
      CRITERIA(budgets), true },
    { "warn-over-budget", NULL, "Exceeding a budget only alerts", option_flag,
      CRITERIA(budgets_only_warn), false },
    { "ceiling", "SERIES=SIZE", "Growth beneath this declared cap is not a leak; repeatable",
      parse_bound, CRITERIA(ceilings), true },
    { "min-growth", "SIZE", "Resident memory that grew less is not called a leak (default 1MiB)",
      option_size, CRITERIA(min_growth_bytes), false },
    { "tolerate", "RATE", "Report growth up to 1MiB/h or 4KiB/cycle, say, but do not fail",
      option_rate, CRITERIA(tolerate), false },
    { "suppress", "FILE", "Stacks that do not fail the run, as leak:PATTERN lines; repeatable",
      parse_suppressions, CRITERIA(suppressions), true },
    { "alert-after", "T",
      "The least observation before a growth alert (default: two thirds of the plan)",
      option_duration, CRITERIA(alert_after_s), false },
    { "window", "T", "Judge only this much of the latest time", option_period, CRITERIA(window_s),
      false },
    { 0 },
};

const option db_options[] = {
    { "db", "FILE", "The database (default: $PLATEAU_DB, else ./plateau.db)", option_text,
      OUTPUT(db), false },
    { 0 },
};

const option output_options[] = {
    { "format", "FORMAT", "text, json, markdown, junit or html, on standard output", option_text,
      OUTPUT(format), false },
    { "report", "FILE", "Write the report here too, in the format of its extension; repeatable",
      option_texts, OUTPUT(reports), true },
    { 0 },
};

session_settings session_settings_default(void)
{
    return (session_settings){
        .probe = PROBE_STACKS,
        .holders_limit_bytes = DEFAULT_HOLDERS_LIMIT,
        .interval_s = 1,
        .until_minute = NO_TIME_OF_DAY,
        .guard_bytes = NAN,
        .workload = pl_workload_empty(),
        .criteria = pl_criteria_default(),
    };
}

static bool check_cycles(const pl_workload *w, bool watching, bool replaying, pl_error *err)
{
    bool uses_console = w->ready || w->send || w->expect || w->fail;
    bool flags_cycle = w->send || w->key || w->expect || w->cycle_command;
    if (watching && uses_console)
        return pl_fail(err, "a watched process's input and output are not ours, so --ready, "
                            "--send, --expect and --fail cannot work; use --cycle or --scenario");
    if (watching && w->display)
        return pl_fail(err, "--display is for a launched target; a watched process has its own");
    if (w->script_path && replaying)
        return pl_fail(err, "--replay repeats the run's own script, so leave out --scenario");
    if (w->script_path && flags_cycle)
        return pl_fail(err, "--scenario replaces --send, --key, --expect and --cycle");
    if (w->levels.count && !flags_cycle && !replaying && !w->script_path)
        return pl_fail(err, "--each needs --send, --key or --cycle to load the levels");
    if (w->send && strstr(w->send, "{}") && !w->levels.count && !replaying)
        return pl_fail(err, "--send has {} for the level, but no --each names the levels");
    return true;
}

bool session_settings_check(const session_settings *settings, pl_error *err)
{
    const pl_workload *w = &settings->workload;
    if (settings->watched.count && w->command.count)
        return pl_fail(err, "a session either launches a command or watches a process");
    if (settings->extend_s && !settings->duration_s && !settings->cycles &&
        settings->until_minute == NO_TIME_OF_DAY && !settings->replay_run)
        return pl_fail(err, "--extend needs a planned end: --cycles, --duration or --until");
    if (settings->no_children && !settings->watched.count)
        return pl_fail(err, "--no-children is for a watch; a launched program is measured whole");
    if (!settings->watched.count && !w->command.count && !w->script_path && !settings->replay_run)
        return pl_fail(err, "name the program to run after --");
    return check_cycles(w, settings->watched.count, settings->replay_run, err);
}

session_settings session_settings_copy(const session_settings *settings)
{
    session_settings copy = *settings;
    copy.name = pl_strdup(settings->name);
    copy.revision = pl_strdup(settings->revision);
    copy.replay_run = pl_strdup(settings->replay_run);
    copy.watched.items = NULL;
    PL_CLEAR(copy.watched);
    PL_EACH (process, settings->watched)
        PL_PUSH(copy.watched, *process);
    copy.workload = pl_workload_copy(&settings->workload);
    copy.criteria = pl_criteria_copy(&settings->criteria);
    return copy;
}

void session_settings_clear(session_settings *settings)
{
    pl_replace(&settings->name, NULL);
    pl_replace(&settings->revision, NULL);
    pl_replace(&settings->replay_run, NULL);
    PL_CLEAR(settings->watched);
    pl_workload_clear(&settings->workload);
    pl_criteria_clear(&settings->criteria);
}

void output_settings_clear(output_settings *settings)
{
    pl_replace(&settings->db, NULL);
    pl_replace(&settings->format, NULL);
    pl_strings_clear(&settings->reports);
}

const char *settings_db_path(const output_settings *settings)
{
    const char *path = settings->db ? settings->db : getenv("PLATEAU_DB");
    return path && *path ? path : "plateau.db";
}
