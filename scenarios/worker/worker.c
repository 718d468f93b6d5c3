#include "scenarios/worker/worker.h"

#include "scenarios/worker/frames.h"
#include "store/base/loop.h"
#include "store/base/os/files.h"
#include "store/base/os/spawn.h"
#include "store/base/os/system.h"

/* Silence is counted in ticks, since the clock also runs while plateau is held up. */
#define TICK_S 0.25
#define GRACE_S 3.0

struct script_worker {
    scenario_host host;
    child_process *child; /* NULL once it has gone */
    uv_timer_t tick;
    pl_buffer received;
    char *directory;
    double timeout_s, silent_s;
    bool finish_due; /* the host waits for HOST_FINISHED */
    bool impatient;  /* the run is over, and the script has not noticed yet */
    bool failed, closed;
    pl_error failure; /* why it went, or was made to */
};

static void send_frame(script_worker *w, pl_buffer *frame)
{
    if (w->child && !child_send(w->child, frame->bytes, frame->size, &(pl_error){ 0 }))
        child_stop(w->child, STOP_BY_FORCE);
    pl_buffer_clear(frame);
}

static void send_message(script_worker *w, const scenario_message *message)
{
    pl_buffer frame = { 0 };
    frame_add_message(&frame, message);
    send_frame(w, &frame);
}

static void take_message(script_worker *w, const scenario_message *message)
{
    w->silent_s = 0;
    w->impatient &= message->kind != WORKER_FINISHING;
    w->finish_due &= message->kind != HOST_FINISHED;
    w->failed |= message->kind == HOST_FAILED;
    scenario_message answer = { .kind = WORKER_ANSWER };
    pl_error err = { .message = "the run has ended" };
    if (message->kind <= HOST_FINISHED && !w->closed)
        answer.flag = w->host.call(w->host.context, message, &answer.number, &err);
    answer.text = span_of_text(answer.flag ? NULL : err.message);
    if (message_wants_answer(message->kind))
        send_message(w, &answer);
}

static void abandon(script_worker *w, const char *cause)
{
    if (!*w->failure.message)
        pl_fail(&w->failure, "%s", cause);
    child_stop(w->child, STOP_BY_FORCE);
}

static void on_output(void *context, int stream, const char *bytes, size_t size)
{
    script_worker *w = context;
    if (stream == 2) {
        fwrite(bytes, 1, size, stderr);
        return;
    }
    pl_buffer_add(&w->received, bytes, size);
    span rest = { w->received.bytes, w->received.size };
    for (int64_t length; (length = frame_size(rest));
         rest = (span){ rest.bytes + length, rest.size - length }) {
        scenario_message message = { 0 };
        bool readable = length > 0 && frame_read_message((span){ rest.bytes, length }, &message);
        if (readable)
            take_message(w, &message);
        frame_clear_message(&message);
        if (!readable) {
            abandon(w, "the script wrote to standard output; use print");
            length = (int64_t)rest.size;
        }
    }
    pl_buffer_consume(&w->received, w->received.size - rest.size);
}

static void on_exited(void *context, int pid, const process_exit *how, bool others_remain)
{
    (void)others_remain;
    script_worker *w = context;
    if (pid != child_pid(w->child))
        return;
    if (*how->cause && !*w->failure.message)
        pl_fail(&w->failure, "the script's process died of %s", how->cause);
    child_stop(w->child, STOP_QUICKLY);
}

static void release(script_worker *w)
{
    if (w->directory)
        os_remove_tree(w->directory);
    free(w->directory);
    pl_buffer_clear(&w->received);
    uv_close((uv_handle_t *)&w->tick, loop_free_owner);
}

static void notify(script_worker *w, const scenario_message *message)
{
    w->host.call(w->host.context, message, &(int64_t){ 0 }, &(pl_error){ 0 });
}

static void finish_in_its_place(uv_timer_t *tick)
{
    notify(tick->data, &(scenario_message){ .kind = HOST_FINISHED });
}

static void on_gone(void *context, int status)
{
    script_worker *w = context;
    w->child = NULL;
    uv_timer_stop(&w->tick);
    if (w->closed)
        return release(w);
    if (!*w->failure.message)
        pl_fail(&w->failure, "the script's process exited with status %d", status);
    if (w->finish_due)
        loop_start_timer(&w->tick, finish_in_its_place, 0);
    if (!w->failed)
        notify(w, &(scenario_message){ HOST_FAILED, .number = PL_END_ERROR,
                                       .text = span_of_text(w->failure.message) });
}

/* No hook runs inside Lua's own library, so only another process can end such a call. */
static void on_tick(uv_timer_t *tick)
{
    script_worker *w = tick->data;
    w->silent_s += TICK_S;
    if (w->silent_s > GRACE_S + (w->impatient || w->closed ? 0 : w->timeout_s))
        abandon(w, w->impatient
                       ? "the script was stuck in one call into Lua's library when the run ended"
                       : "one call of the script into Lua's library outlasted --timeout; is it a "
                         "string pattern that backtracks?");
}

script_worker *script_worker_open(const scenario_options *options, pl_error *err)
{
    script_worker *w = PL_NEW(script_worker);
    *w =
        (script_worker){ options->host, .timeout_s = options->workload->timeout_s, .tick.data = w };
    PL_AUTO_OF(pl_strings) command = { 0 }, environment = os_environment();
    PL_PUSH(command, os_install_path("plateau-script"));
    w->child = child_start(&(child_options){ .loop = options->loop,
                                             .command = &command,
                                             .environment = &environment,
                                             .context = w,
                                             .output = on_output,
                                             .exited = on_exited,
                                             .gone = on_gone },
                           err);
    if (!w->child) {
        free(w);
        return NULL;
    }
    scenario_options own = *options;
    own.directory = w->directory = os_make_temporary_folder(&(pl_error){ 0 });
    pl_buffer frame = { 0 };
    frame_add_options(&frame, &own);
    send_frame(w, &frame);
    uv_timer_init(options->loop, &w->tick);
    uv_timer_start(&w->tick, on_tick, 1000 * TICK_S, 1000 * TICK_S);
    return w;
}

void script_worker_tell(script_worker *w, const scenario_message *message)
{
    send_message(w, message);
    if (message->kind != SCRIPT_FINISH)
        return;
    w->finish_due = w->impatient = true;
    if (!w->child)
        loop_start_timer(&w->tick, finish_in_its_place, 0);
}

size_t script_worker_backlog(const script_worker *w)
{
    return w->child ? child_unsent(w->child) : 0;
}

void script_worker_close(script_worker *w)
{
    w->closed = true;
    send_message(w, &(scenario_message){ .kind = WORKER_CLOSE });
    if (!w->child)
        release(w);
}
