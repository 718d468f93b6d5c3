/* plateau run and plateau watch. */
#include "config/command_line.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/foreground.h"
#include "daemon/target/watched.h"

#define WATCH_USAGE "watch [OPTIONS] [ROLE=]PID..."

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
    "leaks. It needs no root, and never disturbs or stops the process. Of several, each is\n"
    "judged by itself, or with those that are given the same role.";

static const char watch_examples[] =
    "  plateau watch --duration 8h 4242\n"
    "  plateau watch --duration 8h server=4242 bot=4250,4251\n"
    "  plateau watch --process nginx --alert-url env:WEBHOOK\n"
    "  plateau watch --cycles 300 --cycle 'redis-cli debug reload' \"$(pidof redis-server)\"\n";

static const char alerts_title[] =
    "Alerts and dashboard (a URL, HEADER or SECRET may be env:VARIABLE or file:PATH)";

static bool choose_command(foreground_plan *plan, const pl_strings *operands, pl_error *err)
{
    pl_workload *w = &plan->config.session.workload;
    PL_EACH (word, *operands)
        pl_strings_add(&w->command, *word);
    return !job_watches(&plan->config.job) ||
           pl_fail(err, "the config names a process to watch, so use `plateau watch`");
}

static bool choose_process(foreground_plan *plan, const pl_strings *operands, pl_error *err)
{
    const job_settings *job = &plan->config.job;
    PL_EACH (operand, *operands)
        if (!watched_add_operand(&plan->config.session, *operand, err))
            return false;
    if (operands->count)
        return true;
    if (!job_watches(job))
        return pl_fail(err, "something is missing; usage: plateau " WATCH_USAGE);
    process_search search = { 0 };
    bool found =
        job_settings_check(job, err) && watched_find(&plan->config.session, job, &search, err);
    process_search_clear(&search);
    return found;
}

static int run_or_watch(bool watching, int argc, char **argv)
{
    foreground_plan plan = { session_config_default(), .process = process_config_default() };
    session_settings *settings = &plan.config.session;
    PL_AUTO char *config_path = NULL;
    const option_group groups[] = {
        { watching ? "The watch" : "The run", session_options, settings },
        { NULL, config_options, &config_path },
        watching ? (option_group){ "In place of PID", watch_options, &plan.config.job }
                 : (option_group){ "The target", launch_options, settings },
        { "Cycles", cycle_options, settings },
        { "The verdict", criteria_options, &settings->criteria },
        { "Results", db_options, &plan.process.output },
        { NULL, output_options, &plan.config.output },
        { alerts_title, alert_options, &plan.config.alerts },
        { NULL, service_options, &plan.process.service },
        { 0 },
    };
    const option_syntax syntax =
        watching
            ? (
                  option_syntax){ WATCH_USAGE, watch_about, watch_examples, groups,
                                  0,           SIZE_MAX,    false }
            : (option_syntax){
                  "run [OPTIONS] -- COMMAND...", run_about, run_examples, groups, 0, SIZE_MAX, true
              };
    parsed_arguments given;
    pl_error err;
    int status;
    if (command_parse(&syntax, argc, argv, &given, &status)) {
        plan.command_line = config_command_line(watching ? "watch" : "run", argc, argv, &given);
        bool ok = config_read_for_arguments(&given, true, &plan.process, &plan.config, &err) &&
                  arguments_apply(&given, &err) &&
                  (watching ? choose_process : choose_command)(&plan, &given.operands, &err);
        status = ok ? foreground_run(&plan) : command_fail(&err);
    }
    arguments_clear(&given);
    free(plan.command_line);
    session_config_clear(&plan.config);
    process_config_clear(&plan.process);
    return status;
}

int command_run(int argc, char **argv)
{
    return run_or_watch(false, argc, argv);
}

int command_watch(int argc, char **argv)
{
    return run_or_watch(true, argc, argv);
}
