#include "daemon/control/server.h"

#include <string.h>

#include "daemon/control/endpoint.h"
#include "store/base/json.h"
#include "store/base/loop.h"

enum { MAX_CALLS = 256, MAX_REQUEST_BYTES = 16384 };

struct control_server {
    uv_pipe_t listener;
    char *path;
    control_handler *handler;
    void *context;
    PL_LIST(control_call *) calls;
};

struct control_call {
    uv_pipe_t pipe;
    control_server *server;
    pl_buffer request;
};

static void free_call(uv_handle_t *pipe)
{
    PL_AUTO control_call *call = pipe->data;
    pl_buffer_clear(&call->request);
}

static void hang_up(control_call *call)
{
    if (uv_is_closing((uv_handle_t *)&call->pipe))
        return;
    PL_REMOVE(call->server->calls, call);
    uv_close((uv_handle_t *)&call->pipe, free_call);
}

static void on_answered(void *call, int status)
{
    (void)status;
    hang_up(call);
}

void control_answer(control_call *call, json_t *answer)
{
    PL_AUTO char *text = json_dumps(answer, JSON_COMPACT);
    json_decref(answer);
    loop_write((uv_stream_t *)&call->pipe, text, strlen(text), on_answered);
}

void control_refuse(control_call *call, const char *cause)
{
    control_answer(call, json_pack("{so}", "error", json_of_text(cause)));
}

static void on_read(uv_stream_t *pipe, ssize_t size, const uv_buf_t *buffer)
{
    control_call *call = pipe->data;
    if (size < 0 || call->request.size + size > MAX_REQUEST_BYTES) {
        hang_up(call);
        return;
    }
    pl_buffer_add(&call->request, buffer->base, size);
    if (!memchr(buffer->base, '\n', size))
        return;
    uv_read_stop(pipe);
    json_t *request = json_loadb(call->request.bytes, call->request.size, 0, NULL);
    if (json_is_object(request))
        call->server->handler(call->server->context, call, request);
    else
        control_refuse(call, "the request is not one line of JSON");
    json_decref(request);
}

static void on_connection(uv_stream_t *listener, int status)
{
    control_server *server = listener->data;
    if (status < 0)
        return;
    control_call *call = PL_NEW(control_call);
    call->server = server;
    call->pipe.data = call;
    uv_pipe_init(listener->loop, &call->pipe, 0);
    PL_PUSH(server->calls, call);
    if (uv_accept(listener, (uv_stream_t *)&call->pipe) != 0 || server->calls.count > MAX_CALLS ||
        !endpoint_trusts(&call->pipe))
        hang_up(call);
    else
        uv_read_start((uv_stream_t *)&call->pipe, loop_read_buffer, on_read);
}

control_server *control_open(uv_loop_t *loop, const char *db_path, control_handler *handler,
                             void *context, pl_error *err)
{
    control_server *server = PL_NEW(control_server);
    *server = (control_server){ .listener.data = server, .handler = handler, .context = context };
    uv_pipe_init(loop, &server->listener, 0);
    server->path = endpoint_bind(&server->listener, db_path, err);
    if (!server->path) {
        uv_close((uv_handle_t *)&server->listener, loop_free_owner);
        return NULL;
    }
    uv_listen((uv_stream_t *)&server->listener, MAX_CALLS, on_connection);
    return server;
}

void control_close(control_server *server)
{
    if (!server)
        return;
    endpoint_remove(server->path);
    while (server->calls.count)
        hang_up(PL_LAST(server->calls));
    free(server->calls.items);
    uv_close((uv_handle_t *)&server->listener, loop_free_owner);
}
