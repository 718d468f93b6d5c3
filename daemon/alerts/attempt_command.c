/* Hands a message to a shell command, which takes it by exiting with status 0. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/alerts/attempt.h"
#include "daemon/alerts/payloads.h"
#include "daemon/support.h"

enum { TIMEOUT_MS = 60000 };

typedef struct {
    attempt base;
    uv_process_t keeper;
    uv_timer_t timer;
    attempt_result result;
    bool running;
} command_attempt;

static void on_timer_closed(uv_handle_t *timer)
{
    command_attempt *a = timer->data;
    if (a->base.done)
        a->base.done(a->base.context, &a->result);
    free(a);
}

static void on_keeper_closed(uv_handle_t *keeper)
{
    command_attempt *a = keeper->data;
    uv_close((uv_handle_t *)&a->timer, on_timer_closed);
}

static void on_command_exit(uv_process_t *keeper, int64_t status, int signal_number)
{
    command_attempt *a = keeper->data;
    a->running = false;
    uv_timer_stop(&a->timer);
    if (!*a->result.cause && (status || signal_number))
        snprintf(a->result.cause, sizeof a->result.cause, "exit status %d",
                 signal_number ? 128 + signal_number : (int)status);
    a->result.outcome = *a->result.cause ? ATTEMPT_FAILED : ATTEMPT_DELIVERED;
    uv_close((uv_handle_t *)keeper, on_keeper_closed);
}

static void on_timeout(uv_timer_t *timer)
{
    command_attempt *a = timer->data;
    snprintf(a->result.cause, sizeof a->result.cause, "still running after %d s",
             TIMEOUT_MS / 1000);
    uv_process_kill(&a->keeper, SIGTERM);
}

static void cancel(attempt *base)
{
    command_attempt *a = (command_attempt *)base;
    base->done = NULL;
    if (a->running)
        uv_process_kill(&a->keeper, SIGTERM);
}

/* A file, so that the command may read as slowly or as little as it likes. -1 on failure. */
static int input_of(const json_t *message)
{
    char *payload = payload_plain(message);
    ssize_t size = (ssize_t)strlen(payload);
    int fd = memfd_create("alert", MFD_CLOEXEC);
    if (fd >= 0 && pwrite(fd, payload, size, 0) != size) {
        close(fd);
        fd = -1;
    }
    free(payload);
    return fd;
}

static int spawn(command_attempt *a, uv_loop_t *loop, const char *command, int input)
{
    char *keeper = support_path("keeper");
    /* Our standard output is the report's. */
    uv_stdio_container_t streams[] = { { UV_INHERIT_FD, { .fd = input } },
                                       { UV_INHERIT_FD, { .fd = STDERR_FILENO } },
                                       { UV_INHERIT_FD, { .fd = STDERR_FILENO } } };
    int failure = uv_spawn(
        loop, &a->keeper,
        &(uv_process_options_t){ .exit_cb = on_command_exit,
                                 .file = keeper,
                                 .args = (char *[]){ keeper, "--shell", (char *)command, NULL },
                                 .flags = UV_PROCESS_DETACHED, /* out of reach of Ctrl-C */
                                 .stdio = streams,
                                 .stdio_count = PL_COUNT(streams) });
    free(keeper);
    return failure;
}

attempt *attempt_command(uv_loop_t *loop, const char *command, const json_t *message,
                         attempt_done *done, void *context)
{
    command_attempt *a = PL_NEW(command_attempt);
    a->base = (attempt){ done, context, cancel };
    a->timer.data = a->keeper.data = a;
    uv_timer_init(loop, &a->timer);
    int input = input_of(message);
    int failure = input < 0 ? UV_ENOMEM : spawn(a, loop, command, input);
    if (input >= 0)
        close(input);
    a->running = !failure;
    if (a->running) {
        uv_timer_start(&a->timer, on_timeout, TIMEOUT_MS, 0);
        return &a->base;
    }
    a->result.outcome = ATTEMPT_FAILED;
    snprintf(a->result.cause, sizeof a->result.cause, "cannot start it: %s", uv_strerror(failure));
    if (input < 0)
        uv_close((uv_handle_t *)&a->timer, on_timer_closed);
    else
        uv_close((uv_handle_t *)&a->keeper, on_keeper_closed);
    return &a->base;
}
