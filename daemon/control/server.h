/* Takes calls on this process's control socket: one line of JSON in, one JSON value back. */
#pragma once

#include <jansson.h>
#include <uv.h>

#include "store/base/error.h"

typedef struct control_server control_server;
typedef struct control_call control_call;

/* Must answer the call exactly once, now or later. The request is borrowed. */
typedef void control_handler(void *context, control_call *call, const json_t *request);

control_server *control_open(uv_loop_t *loop, const char *db_path, control_handler *handler,
                             void *context, pl_error *err);
void control_answer(control_call *call, json_t *answer); /* takes the reference */
void control_refuse(control_call *call, const char *cause);
/* Every call must have been answered. The loop frees the server later. Accepts NULL. */
void control_close(control_server *server);
