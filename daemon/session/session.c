#include "daemon/session/session.h"

#include <math.h>
#include <unistd.h>

#include "daemon/session/state.h"
#include "daemon/support.h"
#include "report/stacks/suppressions.h"

enum { DRY_RUN_CYCLES = 3, MAX_WAITING_SNAPSHOTS = 16 };

static bool check_settings(const session_settings *settings, pl_error *err)
{
    pl_error fault;
    return session_settings_check(settings, err) &&
           (suppressions_check(settings->criteria.suppressions, &fault) ||
            pl_fail(err, "--suppress: %s", fault.message));
}

bool session_check(const session_settings *settings, pl_error *err)
{
    return check_settings(settings, err) && launch_check(settings, err);
}

static void describe_run(session *s, const char *command_line)
{
    char host[UV_MAXHOSTNAMESIZE] = "";
    gethostname(host, sizeof host - 1);
    s->run = (pl_run){
        .name = pl_strdup(s->settings.name),
        .kind = s->settings.watch_pid ? PL_KIND_WATCH : PL_KIND_RUN,
        .awaits_cycle = true,
        .planned_cycles = s->settings.cycles,
        .command = pl_strdup(command_line),
        .directory = getcwd(NULL, 0),
        .host = pl_strdup(host),
        .probe = pl_strdup(probe_mode_name(s->settings.probe)),
    };
    if (s->settings.drive.dry_run)
        s->run.planned_cycles = s->settings.cycles ? s->settings.cycles : DRY_RUN_CYCLES;
}

static bool open_scenario(session *s, const char *db_path, pl_error *err)
{
    s->drive = drive_open(&s->settings, db_path, err);
    if (!s->drive || !launch_check(&s->settings, err))
        return false;
    char *keeper = support_path("keeper");
    s->scenario = scenario_open(&(scenario_options){ .loop = s->loop,
                                                     .script = drive_script(s->drive),
                                                     .flags = drive_flags(s->drive),
                                                     .timeout_s = s->settings.drive.timeout_s,
                                                     .keeper = keeper,
                                                     .host = host_of(s) },
                                err);
    free(keeper);
    return s->scenario != NULL;
}

session *session_start(const session_setup *setup, pl_error *err)
{
    if (!check_settings(setup->settings, err))
        return NULL;
    session *s = PL_NEW(session);
    s->loop = setup->loop;
    s->writer = setup->writer;
    s->losses_before = store_writer_losses(s->writer, &(pl_error){ 0 });
    s->settings = session_settings_copy(setup->settings);
    s->listener = setup->listener;
    s->private_bytes = NAN;
    s->start = run_clock_read();
    if (!open_scenario(s, setup->replay_db ? setup->replay_db : store_writer_path(s->writer),
                       err)) {
        drive_close(s->drive);
        session_free(s);
        return NULL;
    }
    describe_run(s, setup->command_line);
    uv_timer_t *timers[] = { &s->tick, &s->glance, &s->deadline, &s->reply };
    for (size_t i = 0; i < PL_COUNT(timers); i++) {
        uv_timer_init(s->loop, timers[i]);
        timers[i]->data = s;
        s->open_handles++;
    }
    scenario_start(s->scenario);
    return s;
}

void session_stop(session *s, pl_end end)
{
    shutdown_ask(s, end);
}

void session_mark(session *s, const char *label)
{
    if (s->recorder)
        store_record_event(s->recorder, session_time_s(s), PL_EVENT_MARK, label);
}

bool session_snapshot(session *s, const char *label, pl_error *err)
{
    if (!s->sampler || !session_is_live(s))
        return pl_fail(err, "the run is starting or ending");
    if (!s->snapshots)
        return pl_fail(err, "a snapshot needs --probe stacks");
    if (sampler_backlog(s->sampler) > MAX_WAITING_SNAPSHOTS)
        return pl_fail(err, "too many snapshots are waiting already");
    readings_request(s, FOR_USER, SNAPSHOT_NOW, label && *label ? label : "manual");
    return true;
}

session_status session_status_now(session *s)
{
    if (s->recorder)
        s->run.id = store_recorder_run_id(s->recorder);
    if (s->recorder && session_is_live(s))
        s->run.duration_s = session_time_s(s);
    return (session_status){ .run = &s->run,
                             .pid = s->pid,
                             .level = s->level,
                             .private_bytes = s->private_bytes,
                             .verdict = s->verdict,
                             .reason = s->reason,
                             .series = s->series.items,
                             .series_count = s->series.count };
}

void session_free(session *s)
{
    PL_EACH (series, s->series)
        free(series->name);
    free(s->series.items);
    pl_index_clear(&s->series_names);
    budgets_clear(&s->budgets);
    session_settings_clear(&s->settings);
    pl_run_clear(&s->run);
    free(s->level);
    rotation_clear(&s->rotation);
    free(s->phase_name);
    free(s->reason);
    free(s);
}
