/* plateau run and plateau watch. */
#include "daemon/commands.h"
#include "daemon/soak.h"
#include "store/model/text.h"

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
    "  plateau watch --cycles 300 --cycle 'redis-cli debug reload' \"$(pidof redis-server)\"\n";

static char *command_line(const char *command, int argc, char **argv)
{
    pl_buffer line = { 0 };
    pl_buffer_printf(&line, "plateau %s", command);
    for (int i = 0; i < argc; i++) {
        pl_buffer_add_text(&line, " ");
        pl_add_shell_word(&line, argv[i]);
    }
    return pl_buffer_take(&line);
}

int command_run(int argc, char **argv)
{
    soak_plan plan = { .session = session_settings_default(),
                       .command_line = command_line("run", argc, argv) };
    const option_group groups[] = {
        { "The run", session_options, &plan.session },
        { "The target", launch_options, &plan.session },
        { "Cycles", drive_options, &plan.session.drive },
        { "The verdict", criteria_options, &plan.session.criteria },
        { "Results", db_options, &plan.output },
        { NULL, output_options, &plan.output },
        { 0 },
    };
    const option_syntax syntax = { "run [OPTIONS] -- COMMAND...", run_about, run_examples, groups,
                                   true };
    int status;
    if (command_parse(&syntax, argc, argv, 0, SIZE_MAX, &plan.session.command, &status))
        status = soak(&plan);
    soak_plan_clear(&plan);
    return status;
}

static int watch(soak_plan *plan, const char *pid_text)
{
    pl_error err;
    int64_t pid;
    if (!option_whole_number(pid_text, 1, INT32_MAX, &pid, &err)) {
        pl_fail(&err, "'%s' is not a process id", pid_text);
        return command_fail(&err);
    }
    plan->session.watch_pid = (int32_t)pid;
    return soak(plan);
}

int command_watch(int argc, char **argv)
{
    soak_plan plan = { .session = session_settings_default(),
                       .command_line = command_line("watch", argc, argv) };
    const option_group groups[] = {
        { "The watch", session_options, &plan.session },
        { "Cycles", drive_options, &plan.session.drive },
        { "The verdict", criteria_options, &plan.session.criteria },
        { "Results", db_options, &plan.output },
        { NULL, output_options, &plan.output },
        { 0 },
    };
    const option_syntax syntax = { "watch [OPTIONS] PID", watch_about, watch_examples, groups,
                                   false };
    pl_strings operands = { 0 };
    int status;
    if (command_parse(&syntax, argc, argv, 1, 1, &operands, &status))
        status = watch(&plan, operands.items[0]);
    pl_strings_clear(&operands);
    soak_plan_clear(&plan);
    return status;
}
