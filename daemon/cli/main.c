#include <errno.h>
#include <string.h>

#include "daemon/cli/commands.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

enum { FEWEST_SPARE_FILES = 16 };

typedef struct {
    const char *name, *summary;
    command_function *function;
} command;

static const command commands[] = {
    { "demo", "Soak the bundled sample game for about a minute", command_demo },
    { "run", "Launch a program, drive it, judge it", command_run },
    { "watch", "Judge a process that is already running", command_watch },
    { "judge", "Judge a recording made by another tool", command_judge },
    { "report", "The report of a stored run, also one in progress", command_report },
    { "list", "Stored runs", command_list },
    { "diff", "Two snapshots: every heap's total, then call stacks", command_diff },
    { "compare", "What got better or worse between two runs", command_compare },
    { "bisect", "The first commit that has a leak", command_bisect },
    { "export", "Readings, profiles or blocks for other tools", command_export },
    { "daemon", "Scheduled sessions, alerts, morning reports, dashboard", command_daemon },
    { "status", "How the live runs are doing", command_status },
    { "snapshot", "Take a snapshot of a live run", command_snapshot },
    { "mark", "Put a mark on a live run's chart", command_mark },
    { "stop", "End a live run, with a verdict", command_stop },
    { "test-alert", "Send a test alert to the configured receivers", command_test_alert },
    { "self-test", "Check that plateau works on this machine", command_self_test },
};

static void print_help(FILE *out)
{
    fputs("Usage: plateau COMMAND [OPTIONS]\n\n"
          "Soak-tests a program, tells bounded growth from a leak, and names the call stack.\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < PL_COUNT(commands); i++)
        fprintf(out, "  %-12s%s\n", commands[i].name, commands[i].summary);
    fputs("\nExamples:\n"
          "  plateau demo\n"
          "  plateau run --until 07:30 --send 'load {}' --expect '^loaded' \\\n"
          "      --each town,swamp -- ./game\n"
          "  plateau watch --duration 8h 4242\n"
          "  plateau judge memory.csv\n\n"
          "Exit status of run, watch and judge: 0 bounded, 1 leak or over budget, 2 error,\n"
          "3 the target crashed, hung or left early, 4 undecided.\n\n"
          "`plateau COMMAND --help` lists a command's options.\n",
          out);
}

static int run_command(const char *name, int argc, char **argv)
{
    const command *nearest = commands;
    for (size_t i = 0; i < PL_COUNT(commands); i++)
        if (pl_edit_distance(commands[i].name, name) < pl_edit_distance(nearest->name, name))
            nearest = &commands[i];
    size_t distance = pl_edit_distance(nearest->name, name);
    if (!distance)
        return nearest->function(argc, argv);
    pl_error err;
    if (distance <= 2)
        pl_fail(&err, "unknown command '%s'; did you mean '%s'?", name, nearest->name);
    else
        pl_fail(&err, "unknown command '%s'; --help lists them", name);
    return command_fail(&err);
}

/* libuv aborts when it cannot open the few files that its loop needs. */
static bool check_file_limit(pl_error *err)
{
    FILE *files[FEWEST_SPARE_FILES];
    size_t count = 0;
    while (count < PL_COUNT(files) && (files[count] = fopen(os_null_device, "r")))
        count++;
    bool enough = count == PL_COUNT(files) || errno != EMFILE;
    while (count)
        fclose(files[--count]);
    return enough || pl_fail(err, "the limit on open files is too low; raise it with ulimit -n");
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return PL_EXIT_ERROR;
    }
    const char *word = argv[1];
    if (!strcmp(word, "--version")) {
        puts("plateau " PLATEAU_VERSION);
        return 0;
    }
    if (strcmp(word, "help") != 0 && strcmp(word, "--help") != 0 && strcmp(word, "-h") != 0)
        return run_command(word, argc - 2, argv + 2);
    if (argc > 2)
        return run_command(argv[2], 1, (char *[]){ "--help", NULL });
    print_help(stdout);
    return 0;
}

int main(int argc, char **argv)
{
    os_start();
    os_raise_file_limit();
    pl_error err;
    int status = check_file_limit(&err) ? dispatch(argc, argv) : command_fail(&err);
    /* A closed pipe or terminal must not replace the verdict in the exit status. */
    if (fflush(stdout) != 0 && !os_reader_is_gone(errno)) {
        pl_fail_errno(&err, errno, "write to standard output");
        return command_fail(&err);
    }
    return status;
}
