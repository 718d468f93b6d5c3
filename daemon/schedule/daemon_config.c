#include "daemon/schedule/daemon_config.h"

#include <string.h>

#include "daemon/service/output.h"
#include "store/base/text.h"

static bool check_target(const session_config *config, pl_error *err)
{
    session_settings settings = config->session;
    settings.watched.items = &(watched_process){ 0 }; /* any will do */
    settings.watched.count = job_watches(&config->job);
    if (settings.dry_run)
        return pl_fail(err, "\"dry-run\" is for `plateau run --config`, not for the daemon");
    if (!settings.watched.count && !settings.workload.command.count &&
        !settings.workload.script_path)
        return pl_fail(err, "it needs a \"command\", a \"scenario\", a \"process\" or a "
                            "\"pid-file\"");
    return job_settings_check(&config->job, err) && session_settings_check(&settings, err);
}

static bool check_reports(const daemon_config *a, const session_config *config, pl_error *err)
{
    output_settings output = config->output;
    output.db = a->process.output.db;
    PL_EACH (path, output.reports)
        PL_EACH (other, a->sessions) {
            const pl_strings *taken = &other->config.output.reports;
            if (&other->config != config && pl_strings_has(taken, *path))
                return pl_fail(err, "\"report\": session \"%s\" writes %s too",
                               other->config.session.name, *path);
        }
    return output_check(&output, err);
}

static char *command_line_of(const config_file *file, const session_config *config)
{
    pl_buffer line = { 0 };
    pl_buffer_printf(&line, "plateau %s --config ", job_watches(&config->job) ? "watch" : "run");
    pl_add_shell_word(&line, config_file_path(file));
    pl_buffer_add_text(&line, " --name ");
    pl_add_shell_word(&line, config->session.name);
    return pl_buffer_take(&line);
}

static bool add_session(const config_file *file, size_t position, daemon_config *a, pl_error *err)
{
    PL_PUSH(a->sessions, (job_config){ .config = session_config_default() });
    job_config *added = &PL_LAST(a->sessions);
    if (!config_file_read_session(file, position, NULL, &added->config, err))
        return false;
    if (!check_target(&added->config, err) || !alert_settings_check(&added->config.alerts, err) ||
        !check_reports(a, &added->config, err))
        return config_file_blame(file, position, err);
    added->fingerprint = config_file_fingerprint(file, position);
    added->command_line = command_line_of(file, &added->config);
    return true;
}

static bool read_top(const config_file *file, const char *db, daemon_config *a, pl_error *err)
{
    if (!config_file_read_process(file, NULL, &a->process, err) ||
        !config_file_read_session(file, CONFIG_DEFAULTS, NULL, &a->defaults, err))
        return false;
    if (db)
        pl_replace(&a->process.output.db, db);
    bool ok = config_file_session_count(file) ||
              pl_fail(err, "the daemon needs \"sessions\", a list with at least one");
    ok = ok && web_settings_check(&a->process.service.web, err) &&
         alert_settings_check(&a->defaults.alerts, err);
    return ok || config_file_blame(file, CONFIG_DEFAULTS, err);
}

bool daemon_config_load(const char *path, const char *db, daemon_config *out, pl_error *err)
{
    *out = (daemon_config){ .process = process_config_default(),
                            .defaults = session_config_default() };
    config_file *file = config_file_open(path, err);
    bool ok = file && read_top(file, db, out, err);
    for (size_t i = 0; ok && i < config_file_session_count(file); i++)
        ok = add_session(file, i, out, err);
    config_file_close(file);
    return ok;
}

void job_config_clear(job_config *session)
{
    session_config_clear(&session->config);
    pl_replace(&session->command_line, NULL);
}

void daemon_config_clear(daemon_config *a)
{
    PL_EACH (session, a->sessions)
        job_config_clear(session);
    PL_CLEAR(a->sessions);
    session_config_clear(&a->defaults);
    process_config_clear(&a->process);
}
