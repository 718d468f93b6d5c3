#include "daemon/soak.h"

#include <signal.h>
#include <string.h>

#include "daemon/commands.h"
#include "daemon/output.h"
#include "daemon/progress.h"
#include "store/model/text.h"

static const int stop_signals[] = { SIGINT, SIGTERM };

typedef struct {
    uv_loop_t loop;
    uv_signal_t signals[PL_COUNT(stop_signals)];
    session *session;
    progress *progress;
    pl_run run; /* as it ended */
    bool stopping, mid_line;
} foreground;

static void on_stop_signal(uv_signal_t *handle, int number)
{
    (void)number;
    foreground *f = handle->data;
    if (!f->stopping && f->progress)
        progress_say(f->progress, "stopping; press Ctrl-C again to hurry");
    f->stopping = true;
    session_stop(f->session, PL_END_STOPPED);
}

static void on_alert(void *context, session *s, const pl_alert *alert)
{
    (void)s;
    foreground *f = context;
    if (f->progress && alert->kind != PL_ALERT_TARGET) /* the report is about to say that */
        progress_say(f->progress, "%s: %s", alert->firing ? "alert" : "withdrawn", alert->message);
}

static void on_transcript(void *context, const pl_action *action)
{
    foreground *f = context;
    if (strcmp(action->kind, "output") != 0) {
        char *detail = pl_text_line(action->detail);
        printf("%s%4d > %s %s\n", f->mid_line ? "\n" : "", action->cycle, action->kind, detail);
        free(detail);
        f->mid_line = false;
    } else {
        for (const char *c = action->detail; *c; c++) {
            printf("%s%c", f->mid_line ? "" : "     | ", *c);
            f->mid_line = *c != '\n';
        }
    }
    fflush(stdout);
}

static void on_ended(void *context, session *s)
{
    foreground *f = context;
    f->run = pl_run_copy(session_status_now(s).run);
    if (f->progress)
        progress_close(f->progress);
    for (size_t i = 0; i < PL_COUNT(stop_signals); i++)
        uv_close((uv_handle_t *)&f->signals[i], NULL);
    session_free(s);
}

static bool run_session(foreground *f, const soak_plan *plan, store_writer *writer, pl_error *err)
{
    bool dry = plan->session.drive.dry_run;
    uv_loop_init(&f->loop);
    f->session =
        session_start(&(session_setup){ .loop = &f->loop,
                                        .writer = writer,
                                        .settings = &plan->session,
                                        .command_line = plan->command_line,
                                        .replay_db = settings_db_path(&plan->output),
                                        .listener = { .context = f,
                                                      .alert = on_alert,
                                                      .transcript = dry ? on_transcript : NULL,
                                                      .ended = on_ended } },
                      err);
    bool started = f->session != NULL;
    for (size_t i = 0; started && i < PL_COUNT(stop_signals); i++) {
        uv_signal_init(&f->loop, &f->signals[i]);
        f->signals[i].data = f;
        uv_signal_start(&f->signals[i], on_stop_signal, stop_signals[i]);
    }
    if (started && !dry)
        f->progress = progress_open(&f->loop, f->session);
    uv_run(&f->loop, UV_RUN_DEFAULT);
    uv_loop_close(&f->loop);
    return started;
}

static int complain(const pl_run *run)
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
        return complain(run);
    printf("The dry run did %s cycles in %s, and stored nothing.\n",
           pl_count((double)run->cycles).text, pl_duration(run->duration_s).text);
    return 0;
}

static int report(const soak_plan *plan, const pl_run *run, const char *db_path)
{
    if (plan->session.drive.dry_run)
        return finish_dry_run(run);
    if (!run->id)
        return complain(run);
    int status = run->end == PL_END_ERROR ? complain(run) : 0;
    pl_error err;
    output_result result = { 0 };
    if (!output_finish_run(&(output_request){ &plan->output, db_path, run->id, false }, &result,
                           &err))
        status = command_fail(&err);
    else if (!status)
        status = result.status;
    output_result_clear(&result);
    return status;
}

int soak(const soak_plan *plan)
{
    pl_error err;
    if (!output_check(&plan->output, &err) || !session_check(&plan->session, &err))
        return command_fail(&err);
    const char *db_path = settings_db_path(&plan->output);
    store_writer *writer = store_writer_open(plan->session.drive.dry_run ? NULL : db_path, &err);
    if (!writer)
        return command_fail(&err);
    signal(SIGHUP, SIG_IGN); /* a night's run outlasts its terminal */
    foreground f = { 0 };
    bool started = run_session(&f, plan, writer, &err);
    store_writer_close(writer);
    int status = started ? report(plan, &f.run, db_path) : command_fail(&err);
    pl_run_clear(&f.run);
    return status;
}

void soak_plan_clear(soak_plan *plan)
{
    session_settings_clear(&plan->session);
    output_settings_clear(&plan->output);
    pl_replace(&plan->command_line, NULL);
}
