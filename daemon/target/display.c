#include "daemon/target/display.h"

#include <string.h>

#include "store/base/buffer.h"
#include "store/base/loop.h"
#include "store/base/os/files.h"
#include "store/base/os/spawn.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

enum { MAX_TEXT_BYTES = 1000, MAX_ERROR_BYTES = 300 };

typedef struct {
    json_t *request;
    display_done *done;
    void *context;
} pending_request;

struct display {
    uv_timer_t refusal; /* answers for a program that has gone */
    const pl_workload *workload;
    child_process *child;
    bool started, closed;
    PL_LIST(pending_request) pending;
    pl_buffer received, errors;
    pl_error failure;
    char *folder;
    pl_strings variables;
};

display *display_open(uv_loop_t *loop, const pl_workload *workload)
{
    display *d = PL_NEW(display);
    *d = (display){ .refusal.data = d, .workload = workload };
    uv_timer_init(loop, &d->refusal);
    return d;
}

static void answer_first(display *d, json_t *answer)
{
    pending_request first = d->pending.items[0];
    memmove(d->pending.items, d->pending.items + 1, --d->pending.count * sizeof first);
    size_t i;
    json_t *variable;
    json_array_foreach (json_object_get(answer, "environment"), i, variable)
        pl_strings_add(&d->variables, json_string_value(variable));
    if (!d->closed)
        first.done(first.context, first.request, answer);
    json_decref(first.request);
    json_decref(answer);
}

static void refuse_all(uv_timer_t *refusal)
{
    display *d = refusal->data;
    while (d->pending.count)
        answer_first(
            d, json_pack("{ss so}", "outcome", "error", "cause", json_of_text(d->failure.message)));
}

static void release(display *d)
{
    refuse_all(&d->refusal);
    if (d->folder)
        os_remove_tree(d->folder);
    free(d->folder);
    free(d->pending.items);
    pl_buffer_clear(&d->received);
    pl_buffer_clear(&d->errors);
    pl_strings_clear(&d->variables);
    uv_close((uv_handle_t *)&d->refusal, loop_free_owner);
}

static void on_output(void *context, int stream, const char *bytes, size_t size)
{
    display *d = context;
    pl_buffer_add(stream == 1 ? &d->received : &d->errors, bytes, size);
    if (d->errors.size > MAX_ERROR_BYTES)
        pl_buffer_consume(&d->errors, d->errors.size - MAX_ERROR_BYTES);
    if (stream != 1 || !memchr(bytes, '\n', size))
        return;
    for (const char *end; d->pending.count && (end = strchr(d->received.bytes, '\n'));) {
        json_t *answer = json_loadb(d->received.bytes, end - d->received.bytes, 0, NULL);
        pl_buffer_consume(&d->received, end + 1 - d->received.bytes);
        answer_first(d, answer);
    }
}

static void on_exited(void *context, int pid, const process_exit *how, bool others_remain)
{
    (void)how, (void)others_remain;
    display *d = context;
    if (pid == child_pid(d->child))
        child_stop(d->child, STOP_QUICKLY);
}

static void on_gone(void *context, int status)
{
    display *d = context;
    d->child = NULL;
    pl_fail(&d->failure, "plateau-window exited with status %d%s%s", status,
            d->errors.size ? ": " : "", d->errors.size ? d->errors.bytes : "");
    if (d->closed)
        release(d);
    else
        loop_start_timer(&d->refusal, refuse_all, 0);
}

/* With the target's variables, which may name its display. */
static void start(display *d)
{
    PL_AUTO_OF(pl_strings) command = { 0 }, environment = os_environment();
    PL_PUSH(command, os_install_path("plateau-window"));
    PL_EACH (assignment, d->workload->environment)
        if (pl_starts_with(*assignment, "DISPLAY=") || pl_starts_with(*assignment, "XAUTHORITY="))
            os_environment_set(&environment, *assignment);
    d->child = child_start(&(child_options){ .loop = d->refusal.loop,
                                             .command = &command,
                                             .environment = &environment,
                                             .context = d,
                                             .output = on_output,
                                             .exited = on_exited,
                                             .gone = on_gone },
                           &d->failure);
}

void display_request(display *d, const char *name, int tree, const char *text, int64_t x, int64_t y,
                     display_done *done, void *context)
{
    if (!d->started)
        start(d);
    d->started = true;
    PL_AUTO char *start_of_text = pl_format("%.*s", MAX_TEXT_BYTES, text ? text : "");
    json_t *request =
        json_pack("{ss si so sI sI}", "request", name, "tree", tree, "text",
                  json_of_text(start_of_text), "x", (json_int_t)x, "y", (json_int_t)y);
    PL_PUSH(d->pending, (pending_request){ request, done, context });
    PL_AUTO char *line = json_dumps(request, JSON_COMPACT);
    if (!d->child || !child_send(d->child, line, strlen(line), &d->failure) ||
        !child_send(d->child, "\n", 1, &d->failure))
        loop_start_timer(&d->refusal, refuse_all, 0);
}

void display_start_virtual(display *d, display_done *done, void *context)
{
    char *rest;
    int64_t width = strtol(d->workload->display, &rest, 10),
            height = strtol(rest + !!*rest, NULL, 10);
    d->folder = os_make_temporary_folder(&d->failure);
    d->started = !d->folder;
    display_request(d, "virtual", 0, d->folder, width, height, done, context);
}

bool display_is_used(const display *d)
{
    return d->child != NULL;
}

const pl_strings *display_variables(const display *d)
{
    return &d->variables;
}

void display_close(display *d)
{
    d->closed = true;
    if (d->child)
        child_stop(d->child, STOP_GRACEFULLY);
    else
        release(d);
}
