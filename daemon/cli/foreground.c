#include "daemon/cli/foreground.h"

#include <string.h>

#include "daemon/cli/commands.h"
#include "daemon/cli/progress.h"
#include "daemon/service/output.h"
#include "daemon/service/service.h"
#include "store/base/loop.h"
#include "store/base/os/service_manager.h"
#include "store/base/text.h"

typedef struct {
    const foreground_plan *plan;
    output_settings output; /* borrows from the plan */
    uv_loop_t loop;
    store_writer *writer;
    service *service; /* NULL in a dry run */
    session *session; /* NULL once it has ended */
    progress *progress;
    uv_work_t report;
    pl_run run; /* as it ended */
    int status;
    bool stopping, mid_line;
} foreground;

static void print_line(void *context, const char *line)
{
    foreground *f = context;
    if (f->progress)
        progress_print(f->progress, "%s", line);
    else
        log_write("plateau: ", line);
}

static void on_stop_signal(void *context)
{
    foreground *f = context;
    if (!f->stopping && f->progress)
        print_line(f, "stopping; press Ctrl-C again to force");
    f->stopping = true;
    if (f->session)
        session_stop(f->session, PL_END_STOPPED);
    else if (f->service)
        service_close(f->service, 0);
}

static void on_alert(void *context, const pl_alert *alert)
{
    foreground *f = context;
    if (f->progress && alert->kind != PL_ALERT_TARGET) /* the report is about to say that */
        progress_print(f->progress, "%s: %s", alert->firing ? "alert" : "withdrawn",
                       alert->message);
}

static void on_transcript(void *context, const pl_action *action)
{
    foreground *f = context;
    if (strcmp(action->kind, "output") != 0) {
        PL_AUTO char *detail = pl_text_line(action->detail);
        printf("%s%4d > %s %s\n", f->mid_line ? "\n" : "", action->cycle, action->kind, detail);
        f->mid_line = false;
    } else {
        for (const char *c = action->detail; *c; c++) {
            printf("%s%c", f->mid_line ? "" : "     | ", *c);
            f->mid_line = *c != '\n';
        }
    }
    fflush(stdout);
}

static int print_failure(const pl_run *run)
{
    pl_error err;
    pl_fail(&err, "%s",
            run->end_detail ? run->end_detail : "stopped before the target was started");
    command_fail(&err);
    return run->target_failed ? PL_EXIT_TARGET_FAILED : PL_EXIT_ERROR;
}

static int finish_dry_run(const pl_run *run)
{
    if (run->end == PL_END_ERROR || run->target_failed)
        return print_failure(run);
    printf("The dry run did %s cycles in %s, and stored nothing.\n",
           pl_count((double)run->cycles).text, pl_duration(run->duration_s).text);
    return 0;
}

static int report(const foreground *f)
{
    const pl_run *run = &f->run;
    if (f->plan->config.session.dry_run)
        return finish_dry_run(run);
    if (!run->started_at)
        return print_failure(run);
    int status = run->end == PL_END_ERROR ? print_failure(run) : 0;
    pl_error err;
    output_request request = { &f->output, store_writer_path(f->writer), run, false };
    output_result result = { 0 };
    if (!output_finish_run(&request, &result, &err))
        status = command_fail(&err);
    else if (!status)
        status = result.status;
    output_result_clear(&result);
    return status;
}

static void report_on_thread(uv_work_t *work)
{
    foreground *f = work->data;
    f->status = report(f);
}

/* The report and the last alerts do not wait for each other. */
static void on_ended(void *context)
{
    foreground *f = context;
    f->run = pl_run_copy(session_run(f->session));
    if (f->progress)
        progress_close(f->progress);
    f->progress = NULL;
    if (f->mid_line)
        putchar('\n');
    f->session = NULL;
    if (f->service)
        service_close(f->service, f->plan->process.service.alert_wait_s);
    f->report.data = f;
    uv_queue_work(&f->loop, &f->report, report_on_thread, NULL);
}

static bool start_with_service(foreground *f, const session_setup *setup, pl_error *err)
{
    const alert_settings *alerts = &f->plan->config.alerts;
    f->service = service_open(
        &(service_setup){ .loop = &f->loop, .writer = f->writer, .log = { print_line, f } });
    if (service_serve_web(f->service, &f->plan->process.service.web, err))
        f->session = service_start_session(f->service, setup, alerts, err);
    if (!f->session) {
        service_close(f->service, 0);
        return false;
    }
    dispatcher_set_receivers(service_dispatcher(f->service), &alerts, 1);
    f->progress = progress_open(&f->loop, f->session);
    return true;
}

static bool start(foreground *f, pl_error *err)
{
    session_setup setup = { .loop = &f->loop,
                            .writer = f->writer,
                            .settings = &f->plan->config.session,
                            .command_line = f->plan->command_line,
                            .replay_db = settings_db_path(&f->output),
                            .listener = { .context = f, .alert = on_alert, .ended = on_ended } };
    if (!setup.settings->dry_run)
        return start_with_service(f, &setup, err);
    setup.listener.transcript = on_transcript;
    f->session = session_start(&setup, err);
    return f->session != NULL;
}

static void run_loop(foreground *f)
{
    uv_loop_init(&f->loop);
    service_manager *manager =
        service_manager_open(&f->loop, (service_manager_listener){ f, on_stop_signal, NULL });
    pl_error err;
    if (!start(f, &err))
        f->status = command_fail(&err);
    uv_run(&f->loop, UV_RUN_DEFAULT);
    service_manager_close(manager);
    loop_finish(&f->loop);
}

int foreground_run(const foreground_plan *plan)
{
    const session_settings *settings = &plan->config.session;
    foreground f = { .plan = plan, .output = plan->config.output };
    f.output.db = plan->process.output.db;
    pl_error err;
    if (!output_check(&f.output, &err) || !alert_settings_check(&plan->config.alerts, &err) ||
        !web_settings_check(&plan->process.service.web, &err) || !session_check(settings, &err))
        return command_fail(&err);
    f.writer = store_writer_open(settings->dry_run ? NULL : settings_db_path(&f.output), &err);
    if (!f.writer)
        return command_fail(&err);
    run_loop(&f);
    if (f.service)
        service_free(f.service);
    store_writer_close(f.writer);
    pl_run_clear(&f.run);
    return f.status;
}
