/* What a service does for the calls on its control socket. */
#include <string.h>

#include "daemon/service/service_internal.h"
#include "store/base/json.h"
#include "store/base/work/thread.h"

static void answer_all(pending_calls *calls, const char *done, const char *refusal)
{
    PL_EACH (pending, *calls) {
        if (refusal)
            control_refuse(pending->call, refusal);
        else
            control_answer(pending->call,
                           json_pack("{so}", "done", json_of_text(done ? done : pending->label)));
        free(pending->label);
    }
    PL_CLEAR(*calls);
}

static void commit(void *context)
{
    service *svc = context;
    svc->commit_failure = (pl_error){ 0 };
    store_writer_flush(svc->setup.writer, &svc->commit_failure);
}

static void on_committed(void *context);

/* One at a time, so that a locked database ties up only one thread. */
static void start_commit(service *svc)
{
    if (svc->committing.count || !svc->to_commit.count)
        return;
    svc->committing = svc->to_commit;
    svc->to_commit = (pending_calls){ 0 };
    run_in_thread(svc->setup.loop, commit, on_committed, svc);
}

static void on_committed(void *context)
{
    service *svc = context;
    answer_all(&svc->committing, NULL,
               *svc->commit_failure.message ? svc->commit_failure.message : NULL);
    start_commit(svc);
    if (svc->closing)
        service_end_requests(svc);
}

/* Takes the text. */
static void answer_once_stored(service *svc, control_call *call, char *done)
{
    PL_PUSH(svc->to_commit, (pending_call){ call, done });
    start_commit(svc);
}

void service_end_requests(service *svc)
{
    if (svc->committing.count)
        return;
    control_close(svc->control);
    svc->control = NULL;
}

static void take_mark(service_run *run, control_call *call, const char *label)
{
    const pl_run *state = session_run(run->session);
    if (!state->id) {
        control_refuse(call, "the run has not begun yet");
        return;
    }
    session_mark(run->session, label);
    answer_once_stored(run->service, call,
                       pl_format("marked '%s' at %s", label, pl_duration(state->duration_s).text));
}

static void ask_for_snapshot(service_run *run, control_call *call, const char *label,
                             bool with_holders)
{
    pl_error err;
    if (session_snapshot(run->session, label, with_holders, &err))
        PL_PUSH(run->snapshots, (pending_call){ call, pl_strdup(label) });
    else
        control_refuse(call, err.message);
}

static void take_snapshot(service_run *run, control_call *call, const char *label)
{
    ask_for_snapshot(run, call, label, false);
}

static void take_holders(service_run *run, control_call *call, const char *label)
{
    ask_for_snapshot(run, call, label, true);
}

void service_note_snapshot(service_run *run, const char *label)
{
    PL_EACH (pending, run->snapshots) {
        if (strcmp(pending->label, label) != 0)
            continue;
        answer_once_stored(run->service, pending->call, pl_format("took the snapshot '%s'", label));
        free(pending->label);
        memmove(pending, pending + 1, (&PL_LAST(run->snapshots) - pending) * sizeof *pending);
        run->snapshots.count--;
        return;
    }
}

static void take_stop(service_run *run, control_call *call, const char *label)
{
    (void)label;
    PL_PUSH(run->stops, (pending_call){ call, NULL });
    session_stop(run->session, PL_END_STOPPED);
}

void service_answer_for_ended(service_run *run)
{
    answer_all(&run->snapshots, NULL, "the run ended before the snapshot was taken");
    answer_all(&run->stops, pl_end_name(session_run(run->session)->end), NULL);
}

/* The runs of one process all have different names. */
static service_run *find_run(const service *svc, const json_t *name)
{
    PL_EACH (run, svc->runs) {
        json_t *own = json_of_text(session_run((*run)->session)->name);
        bool same = json_equal(own, name);
        json_decref(own);
        if (same)
            return *run;
    }
    return NULL;
}

void service_take_request(void *context, control_call *call, const json_t *request)
{
    static const struct {
        const char *verb;
        void (*take)(service_run *run, control_call *call, const char *label);
    } handlers[] = { { "mark", take_mark },
                     { "snapshot", take_snapshot },
                     { "holders", take_holders },
                     { "stop", take_stop } };

    const char *verb = member_text(request, "do"), *label = member_text(request, "label");
    if (!strcmp(verb, "status")) {
        service_status status = service_status_now(context);
        control_answer(call, service_status_json(&status));
        service_status_clear(&status);
        return;
    }
    service_run *run = find_run(context, json_object_get(request, "name"));
    for (size_t i = 0; run && i < PL_COUNT(handlers); i++)
        if (!strcmp(verb, handlers[i].verb)) {
            handlers[i].take(run, call, *label ? label : "manual");
            return;
        }
    control_refuse(call, run ? "this plateau does not know that request" : "it has just ended");
}
