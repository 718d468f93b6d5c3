#include <errno.h>
#include <string.h>
#include <time.h>

#include "daemon/cli/commands.h"
#include "daemon/schedule/daemon_config.h"
#include "daemon/schedule/scheduler.h"
#include "daemon/schedule/start_policy.h"
#include "daemon/service/output.h"
#include "daemon/session/session.h"
#include "store/base/json.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

/* Not 2, which tells the service manager that the config is bad and a restart is of no use. */
enum { EXIT_DAEMON_FAILED = 70 };

static const char about[] =
    "Runs the sessions of a config file night after night, or around the clock; sends their\n"
    "alerts and a morning digest; thins and drops old runs. It stays in the foreground and\n"
    "logs to standard error. SIGTERM or Ctrl-C ends each run with a verdict. On Linux,\n"
    "SIGHUP reloads the file.";

static const char examples[] = "  plateau daemon --config plateau.json --check\n"
                               "  plateau daemon --config plateau.json\n";

typedef struct {
    char *config_path;
    bool check, schema;
    scheduler_outcome outcome;
    output_settings output;
} daemon_settings;

#define DAEMON(field) offsetof(daemon_settings, field)

static const option daemon_options[] = {
    { "config", "FILE", "The sessions and settings, as JSON", option_text, DAEMON(config_path),
      false },
    { "check", NULL, "Only check the file, and say when each session would run", option_flag,
      DAEMON(check), false },
    { "schema", NULL, "Only print the file's JSON Schema", option_flag, DAEMON(schema), false },
    { 0 },
};

/* The daemon itself starts without these, and keeps trying that one session. */
static bool check_files(const session_config *config, pl_error *err)
{
    const char *script = config->session.workload.script_path;
    if (script && !os_can_read(script))
        return pl_fail_errno(err, errno, "read %s", script);
    return job_watches(&config->job) || session_check(&config->session, err);
}

static void print_schedule(const session_config *config, double now)
{
    start_policy r = start_policy_new(config, now);
    double start = start_policy_next_start(&r, now);
    PL_AUTO char *name = pl_text_line(config->session.name);
    printf("%s: %s ", name, r.watches ? "watches" : "runs");
    if (r.around_the_clock)
        printf("around the clock\n");
    else
        printf("from %s until %s at the latest\n", start > now ? pl_local_time(start).text : "now",
               pl_local_time(calendar_window(&r.calendar, start).closes_at).text);
}

static bool check(const daemon_settings *settings, pl_error *err)
{
    daemon_config a;
    bool ok = daemon_config_load(settings->config_path, settings->output.db, &a, err);
    PL_EACH (entry, a.sessions)
        ok = ok && (check_files(&entry->config, err) ||
                    pl_fail_within(err, "%s: session \"%s\"", settings->config_path,
                                   entry->config.session.name));
    if (ok)
        PL_EACH (entry, a.sessions)
            print_schedule(&entry->config, (double)time(NULL));
    daemon_config_clear(&a);
    return ok;
}

static bool perform(void *context, const pl_strings *operands, pl_error *err)
{
    (void)operands;
    daemon_settings *settings = context;
    if (settings->schema) {
        PL_AUTO char *text = json_finish(config_file_schema());
        bool ok = output_print(text, strlen(text), err);
        return ok;
    }
    if (!settings->config_path)
        return pl_fail(err, "something is missing; usage: plateau daemon --config FILE");
    if (settings->check)
        return check(settings, err);
    settings->outcome = scheduler_run(settings->config_path, settings->output.db, err);
    return settings->outcome == SCHEDULER_STOPPED;
}

int command_daemon(int argc, char **argv)
{
    daemon_settings settings = { 0 };
    const option_group groups[] = { { "Options", daemon_options, &settings },
                                    { NULL, db_options, &settings.output },
                                    { 0 } };
    const option_syntax syntax = { "daemon --config FILE [OPTIONS]", about, examples,
                                   .groups = groups };
    pl_fatal_status = EXIT_DAEMON_FAILED;
    int status = command_execute(&syntax, argc, argv, perform, &settings);
    return settings.outcome == SCHEDULER_FAILED ? EXIT_DAEMON_FAILED : status;
}
