#include "store/base/work/runner.h"

#include "store/base/os/service_manager.h"
#include "store/base/os/system.h"

enum { MOST_OUTPUT_BYTES = 32 << 20 };

struct command_runner {
    uv_loop_t loop;
    service_manager *manager;
    child_process *child;
    command_result *result;
    bool interrupted;
};

static void on_stop(void *context)
{
    command_runner *r = context;
    r->interrupted = true;
    if (r->child)
        child_stop(r->child, STOP_QUICKLY);
}

static void on_output(void *context, int stream, const char *bytes, size_t size)
{
    command_runner *r = context;
    pl_buffer *text = stream == 1 ? &r->result->out : &r->result->err;
    if (text->size > MOST_OUTPUT_BYTES)
        pl_buffer_consume(text, text->size / 2);
    pl_buffer_add(text, bytes, size);
}

/* What it leaves running, such as a compiler's server, would be waited for without end. */
static void on_exited(void *context, int pid, const process_exit *how, bool others_remain)
{
    (void)how;
    command_runner *r = context;
    if (others_remain && pid == child_pid(r->child))
        child_stop(r->child, STOP_QUICKLY);
}

static void on_gone(void *context, int status)
{
    command_runner *r = context;
    r->result->status = status;
    r->child = NULL;
}

command_runner *runner_new(bool interruptible)
{
    command_runner *r = PL_NEW(command_runner);
    uv_loop_init(&r->loop);
    if (interruptible)
        r->manager =
            service_manager_open(&r->loop, (service_manager_listener){ r, .stop = on_stop });
    return r;
}

bool runner_run(command_runner *r, command_request request, command_result *result, pl_error *err)
{
    *result = (command_result){ .status = -1 };
    pl_buffer_add_text(&result->out, "");
    pl_buffer_add_text(&result->err, "");
    PL_AUTO_OF(pl_strings) environment = os_environment();
    const child_options options = { &r->loop,
                                    request.words,
                                    request.shell_line,
                                    &environment,
                                    request.directory,
                                    .context = r,
                                    .output = on_output,
                                    .exited = request.words ? on_exited : NULL,
                                    .gone = on_gone };
    r->result = result;
    bool started = !r->interrupted &&
                   (!request.words || child_check_program(request.words->items[0],
                                                          request.directory, &environment, err)) &&
                   (r->child = child_start(&options, err));
    uv_run(&r->loop, UV_RUN_DEFAULT);
    return r->interrupted ? pl_fail(err, "interrupted") : started;
}

void command_result_clear(command_result *result)
{
    pl_buffer_clear(&result->out);
    pl_buffer_clear(&result->err);
}

void runner_free(command_runner *r)
{
    if (r->manager)
        service_manager_close(r->manager);
    uv_run(&r->loop, UV_RUN_DEFAULT);
    uv_loop_close(&r->loop);
    free(r);
}
