/* plateau-script: runs one scenario for the plateau at the other end of its standard input and
 * output. A thread reads the input, so that a call to the host can wait for its answer. */
#include "scenarios/worker/frames.h"
#include "store/base/loop.h"
#include "store/base/os/system.h"

enum { HEARTBEAT_MS = 500, MAX_QUEUED_BYTES = 1 << 20, READ_BYTES = 64 << 10 };

typedef struct {
    uv_loop_t loop;
    uv_async_t arrived;
    uv_timer_t heartbeat;
    scenario *scenario; /* NULL if it did not compile */
    bool opened, closed;

    uv_mutex_t lock; /* for what follows */
    uv_cond_t changed;
    pl_buffer queued, answer; /* whole frames */
    bool awaits_answer, input_ended;
} worker;

static void send_message(const scenario_message *message)
{
    PL_AUTO pl_buffer frame = { 0 };
    frame_add_message(&frame, message);
    int written = 0;
    for (size_t at = 0; at < frame.size && written >= 0; at += written) {
        uv_fs_t request;
        uv_buf_t rest = uv_buf_init(frame.bytes + at, frame.size - at);
        written = uv_fs_write(NULL, &request, 1, &rest, 1, -1, NULL);
        uv_fs_req_cleanup(&request);
    }
}

static bool call_host(void *context, const scenario_message *message, int64_t *result,
                      pl_error *err)
{
    worker *w = context;
    if (w->closed)
        return pl_fail(err, "the run has ended");
    send_message(message);
    if (!message_wants_answer(message->kind))
        return true;
    uv_mutex_lock(&w->lock);
    w->awaits_answer = true;
    uv_cond_broadcast(&w->changed);
    while (!w->answer.size && !w->input_ended)
        uv_cond_wait(&w->changed, &w->lock);
    w->awaits_answer = false;
    scenario_message answer;
    frame_read_message((span){ w->answer.bytes, w->answer.size }, &answer);
    *result = answer.number;
    bool ok = answer.flag ||
              pl_fail(err, "%s", answer.text.bytes ? answer.text.bytes : "plateau has gone");
    pl_buffer_clear(&w->answer);
    uv_mutex_unlock(&w->lock);
    return ok;
}

/* Needs the lock. Only the first frame, the options, is not a message. */
static void sort_frames(worker *w, pl_buffer *input, bool *first)
{
    span rest = { input->bytes, input->size };
    for (int64_t size; (size = frame_size(rest)) > 0; *first = false) {
        scenario_message message = { 0 };
        bool is_answer = !*first && frame_read_message((span){ rest.bytes, size }, &message) &&
                         message.kind == WORKER_ANSWER;
        w->input_ended |= message.kind == WORKER_CLOSE;
        frame_clear_message(&message);
        pl_buffer_add(is_answer ? &w->answer : &w->queued, rest.bytes, size);
        rest = (span){ rest.bytes + size, rest.size - size };
    }
    pl_buffer_consume(input, input->size - rest.size);
}

static void read_input(void *context)
{
    worker *w = context;
    static char bytes[READ_BYTES];
    PL_AUTO pl_buffer input = { 0 };
    for (bool first = true, ended = false; !ended;) {
        uv_fs_t request;
        uv_buf_t room = uv_buf_init(bytes, sizeof bytes);
        int size = uv_fs_read(NULL, &request, 0, &room, 1, -1, NULL);
        uv_fs_req_cleanup(&request);
        pl_buffer_add(&input, bytes, PL_MAX(size, 0));
        uv_mutex_lock(&w->lock);
        sort_frames(w, &input, &first);
        ended = w->input_ended |= size <= 0 && size != UV_EINTR;
        uv_cond_broadcast(&w->changed);
        if (w->queued.size || ended)
            uv_async_send(&w->arrived);
        while (w->queued.size > MAX_QUEUED_BYTES && !w->awaits_answer && !ended)
            uv_cond_wait(&w->changed, &w->lock);
        uv_mutex_unlock(&w->lock);
    }
}

static void open_scenario(worker *w, span frame)
{
    pl_workload workload;
    scenario_options options = { .loop = &w->loop, .host = { w, call_host } };
    frame_read_options(frame, &workload, &options);
    pl_error err;
    w->opened = true;
    if (!(w->scenario = scenario_open(&options, &err)))
        send_message(&(scenario_message){ HOST_FAILED, .number = PL_END_ERROR,
                                          .text = span_of_text(err.message) });
    pl_workload_clear(&workload);
}

static void take_frame(worker *w, span frame)
{
    scenario_message message;
    frame_read_message(frame, &message);
    if (message.kind == SCRIPT_FINISH)
        send_message(&(scenario_message){ .kind = w->scenario ? WORKER_FINISHING : HOST_FINISHED });
    if (w->scenario)
        scenario_tell(w->scenario, &message);
    frame_clear_message(&message);
}

static void on_arrived(uv_async_t *arrived)
{
    worker *w = arrived->data;
    uv_mutex_lock(&w->lock);
    PL_AUTO pl_buffer frames = w->queued;
    w->queued = (pl_buffer){ 0 };
    w->closed = w->input_ended;
    uv_cond_broadcast(&w->changed);
    uv_mutex_unlock(&w->lock);
    span rest = { frames.bytes, frames.size };
    for (int64_t size; (size = frame_size(rest)) > 0;
         rest = (span){ rest.bytes + size, rest.size - size })
        (w->opened ? take_frame : open_scenario)(w, (span){ rest.bytes, size });
    if (!w->closed)
        return;
    if (w->scenario)
        scenario_close(w->scenario);
    uv_close((uv_handle_t *)&w->arrived, NULL);
    uv_close((uv_handle_t *)&w->heartbeat, NULL);
}

static void on_heartbeat(uv_timer_t *heartbeat)
{
    (void)heartbeat;
    send_message(&(scenario_message){ .kind = WORKER_ALIVE });
}

int main(void)
{
    static worker w;
    os_start();
    uv_loop_init(&w.loop);
    uv_mutex_init(&w.lock);
    uv_cond_init(&w.changed);
    uv_async_init(&w.loop, &w.arrived, on_arrived);
    w.arrived.data = &w;
    uv_timer_init(&w.loop, &w.heartbeat);
    uv_timer_start(&w.heartbeat, on_heartbeat, HEARTBEAT_MS, HEARTBEAT_MS);
    uv_thread_t reader;
    if (uv_thread_create(&reader, read_input, &w) != 0)
        return pl_fatal_status;
    loop_finish(&w.loop);
    uv_thread_join(&reader);
    return 0;
}
