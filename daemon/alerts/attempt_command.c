/* Hands a message to a shell command, which accepts it by exiting with status 0. */
#include "daemon/alerts/attempt.h"
#include "daemon/alerts/payloads.h"
#include "store/base/loop.h"
#include "store/base/os/spawn.h"
#include "store/base/os/system.h"

enum { TIMEOUT_S = 60 };

typedef struct {
    attempt base;
    child_process *child; /* NULL once it has ended */
    uv_timer_t timer;
    attempt_result result;
} command_attempt;

static void on_closed(uv_handle_t *timer)
{
    PL_AUTO command_attempt *a = timer->data;
    a->result.outcome = *a->result.cause ? ATTEMPT_FAILED : ATTEMPT_DELIVERED;
    if (a->base.done)
        a->base.done(a->base.context, &a->result);
}

static void on_gone(void *context, int status)
{
    command_attempt *a = context;
    a->child = NULL;
    if (!*a->result.cause && status)
        snprintf(a->result.cause, sizeof a->result.cause, "exit status %d", status);
    uv_close((uv_handle_t *)&a->timer, on_closed);
}

static void on_timeout(uv_timer_t *timer)
{
    command_attempt *a = timer->data;
    snprintf(a->result.cause, sizeof a->result.cause, "still running after %d s", TIMEOUT_S);
    child_stop(a->child, STOP_QUICKLY);
}

static void cancel(attempt *base)
{
    command_attempt *a = (command_attempt *)base;
    base->done = NULL;
    if (a->child)
        child_stop(a->child, STOP_QUICKLY);
}

attempt *attempt_command(uv_loop_t *loop, const char *command, const json_t *message,
                         attempt_done *done, void *context)
{
    command_attempt *a = PL_NEW(command_attempt);
    *a = (command_attempt){ .base = { done, context, cancel }, .timer.data = a };
    uv_timer_init(loop, &a->timer);
    loop_start_timer(&a->timer, on_timeout, TIMEOUT_S);
    PL_AUTO char *payload = payload_plain(message);
    PL_AUTO_OF(pl_strings) environment = os_environment();
    pl_error err;
    a->child = child_start(&(child_options){ .loop = loop,
                                             .shell_line = command,
                                             .environment = &environment,
                                             .input = payload,
                                             .context = a,
                                             .gone = on_gone },
                           &err);
    if (!a->child) {
        snprintf(a->result.cause, sizeof a->result.cause, "%.150s", err.message);
        on_gone(a, 0);
    }
    return &a->base;
}
