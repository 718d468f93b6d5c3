/* plateau run and plateau watch. */
#include "config/command_line.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/foreground.h"
#include "probes/process/search.h"

static const char run_about[] =
    "Launches a program, drives it through cycles, samples its memory, and says whether it\n"
    "leaks. Without --duration, --cycles or --until it goes on until the program exits or\n"
    "you press Ctrl-C. Patterns are POSIX extended. Durations are written 250ms, 30s or\n"
    "1h30m; sizes 512MiB or 2G.";

static const char run_examples[] =
    "  plateau run --until 07:30 --ready '^ready' --send 'load {}' --expect '^loaded' \\\n"
    "      --each town,swamp,keep --hold 30s -- ./game\n"
    "  plateau run --cycles 500 --cycle 'curl -fsS localhost:8080/' -- ./server\n"
    "  plateau run --duration 8h --budget process/private=2GiB --scenario night.lua\n";

static const char watch_about[] =
    "Samples a process that is already running, with its children, and says whether it\n"
    "leaks. It needs no root, and never disturbs or stops the process.";

static const char watch_examples[] =
    "  plateau watch --duration 8h 4242\n"
    "  plateau watch --process nginx --alert-url env:WEBHOOK\n"
    "  plateau watch --cycles 300 --cycle 'redis-cli debug reload' \"$(pidof redis-server)\"\n";

/* What follows the groups that differ between the two commands. */
#define SHARED_GROUPS(plan)                                                                  \
    { "Cycles", drive_options, &(plan).config.session.drive },                               \
        { "The verdict", criteria_options, &(plan).config.session.criteria },                \
        { "Results", db_options, &(plan).process.output },                                   \
        { NULL, output_options, &(plan).config.output },                                     \
        { "Alerts and dashboard (a URL, HEADER or SECRET may be env:VARIABLE or file:PATH)", \
          alert_options, &(plan).config.alerts },                                            \
    {                                                                                        \
        NULL, service_options, &(plan).process.service                                       \
    }

static foreground_plan default_plan(void)
{
    return (foreground_plan){ .config = session_config_default(),
                              .process = process_config_default() };
}

/* The config file, then the words. As command_parse, it returns false when the command is over. */
static bool read_plan(foreground_plan *plan, const option_syntax *syntax, const char *command,
                      int argc, char **argv, size_t most_operands, pl_strings *operands,
                      int *status)
{
    pl_error err;
    if (!config_read_for_flags(syntax, argc, argv, true, &plan->process, &plan->config, &err)) {
        *status = command_fail(&err);
        return false;
    }
    plan->command_line = config_command_line(syntax, command, argc, argv);
    return command_parse(syntax, argc, argv, 0, most_operands, operands, status);
}

static int run(const foreground_plan *plan)
{
    if (!job_watches(&plan->config.job))
        return foreground_run(plan);
    pl_error err;
    pl_fail(&err, "the config names a process to watch, so use `plateau watch`");
    return command_fail(&err);
}

int command_run(int argc, char **argv)
{
    foreground_plan plan = default_plan();
    session_settings *settings = &plan.config.session;
    char *config_path = NULL;
    const option_group groups[] = {
        { "The run", session_options, settings },
        { NULL, config_options, &config_path },
        { "The target", launch_options, settings },
        SHARED_GROUPS(plan),
        { 0 },
    };
    const option_syntax syntax = { "run [OPTIONS] -- COMMAND...", run_about, run_examples, groups,
                                   true };
    int status;
    if (read_plan(&plan, &syntax, "run", argc, argv, SIZE_MAX, &settings->command, &status))
        status = run(&plan);
    free(config_path);
    foreground_plan_clear(&plan);
    return status;
}

/* 0 on failure. */
static pid_t watched_pid(const job_settings *job, const char *operand, pl_error *err)
{
    int64_t pid = 0;
    if (operand) {
        if (!option_whole_number(operand, 1, INT32_MAX, &pid, err))
            return pl_fail(err, "'%s' is not a process id", operand);
    } else if (!job_watches(job)) {
        pl_fail(err, "something is missing; usage: plateau watch [OPTIONS] PID");
    } else if (job_settings_check(job, err)) {
        process_search search = { .proc_path = "/proc" };
        pid = process_search_find(&search, job->process_name, job->pid_file, err);
        process_search_clear(&search);
    }
    return (pid_t)pid;
}

int command_watch(int argc, char **argv)
{
    foreground_plan plan = default_plan();
    session_settings *settings = &plan.config.session;
    char *config_path = NULL;
    const option_group groups[] = {
        { "The watch", session_options, settings },
        { NULL, config_options, &config_path },
        { "In place of PID", watch_options, &plan.config.job },
        SHARED_GROUPS(plan),
        { 0 },
    };
    const option_syntax syntax = { "watch [OPTIONS] PID", watch_about, watch_examples, groups,
                                   false };
    pl_strings operands = { 0 };
    pl_error err;
    int status;
    if (read_plan(&plan, &syntax, "watch", argc, argv, 1, &operands, &status)) {
        settings->watch_pid =
            watched_pid(&plan.config.job, operands.count ? operands.items[0] : NULL, &err);
        status = settings->watch_pid ? foreground_run(&plan) : command_fail(&err);
    }
    pl_strings_clear(&operands);
    free(config_path);
    foreground_plan_clear(&plan);
    return status;
}
