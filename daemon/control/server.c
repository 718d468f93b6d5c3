#include "daemon/control/server.h"

#include <string.h>
#include <sys/queue.h>

#include "daemon/control/endpoint.h"
#include "report/render/formats/json_values.h"

enum { MAX_CALLS = 256, MAX_REQUEST_BYTES = 16384 };

struct control_server {
    uv_pipe_t listener;
    control_address address;
    control_handler *handler;
    void *context;
    LIST_HEAD(, control_call) calls;
    size_t call_count;
};

struct control_call {
    uv_pipe_t pipe;
    uv_write_t write;
    control_server *server;
    LIST_ENTRY(control_call) link;
    pl_buffer request;
    char *answer;
    char chunk[1024];
};

static void free_call(uv_handle_t *pipe)
{
    control_call *call = pipe->data;
    pl_buffer_clear(&call->request);
    free(call->answer);
    free(call);
}

static void hang_up(control_call *call)
{
    if (uv_is_closing((uv_handle_t *)&call->pipe))
        return;
    LIST_REMOVE(call, link);
    call->server->call_count--;
    uv_close((uv_handle_t *)&call->pipe, free_call);
}

static void on_answered(uv_write_t *write, int status)
{
    (void)status;
    hang_up(write->handle->data);
}

void control_answer(control_call *call, json_t *answer)
{
    call->answer = json_dumps(answer, JSON_COMPACT);
    json_decref(answer);
    uv_buf_t text = uv_buf_init(call->answer, (unsigned)strlen(call->answer));
    if (uv_write(&call->write, (uv_stream_t *)&call->pipe, &text, 1, on_answered) != 0)
        hang_up(call);
}

void control_refuse(control_call *call, const char *cause)
{
    control_answer(call, json_pack("{so}", "error", json_of_text(cause)));
}

static void lend_chunk(uv_handle_t *pipe, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    control_call *call = pipe->data;
    *buffer = uv_buf_init(call->chunk, sizeof call->chunk);
}

static void on_read(uv_stream_t *pipe, ssize_t size, const uv_buf_t *buffer)
{
    control_call *call = pipe->data;
    if (size < 0 || call->request.size > MAX_REQUEST_BYTES) {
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
    LIST_INSERT_HEAD(&server->calls, call, link);
    server->call_count++;
    int fd;
    if (uv_accept(listener, (uv_stream_t *)&call->pipe) != 0 || server->call_count > MAX_CALLS ||
        uv_fileno((uv_handle_t *)&call->pipe, &fd) != 0 || !control_peer_is_trusted(fd))
        hang_up(call);
    else
        uv_read_start((uv_stream_t *)&call->pipe, lend_chunk, on_read);
}

control_server *control_open(uv_loop_t *loop, const char *db_path, control_handler *handler,
                             void *context, pl_error *err)
{
    control_address address;
    int fd = control_listen(db_path, &address, err);
    if (fd < 0)
        return NULL;
    control_server *server = PL_NEW(control_server);
    *server = (control_server){
        .listener.data = server, .address = address, .handler = handler, .context = context
    };
    uv_pipe_init(loop, &server->listener, 0);
    uv_pipe_open(&server->listener, fd);
    uv_listen((uv_stream_t *)&server->listener, MAX_CALLS, on_connection);
    return server;
}

static void free_server(uv_handle_t *listener)
{
    free(listener->data);
}

void control_close(control_server *server)
{
    if (!server)
        return;
    control_address_clear(&server->address);
    while (!LIST_EMPTY(&server->calls))
        hang_up(LIST_FIRST(&server->calls));
    uv_close((uv_handle_t *)&server->listener, free_server);
}
