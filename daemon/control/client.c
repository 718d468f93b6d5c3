#include "daemon/control/client.h"

#include <errno.h>

#include "daemon/control/endpoint.h"

enum { STATUS_TIMEOUT_S = 20 };

static json_t *read_answer(const pl_buffer *text, pl_error *err)
{
    json_t *answer = json_loads(text->bytes, 0, NULL);
    const char *refusal = json_string_value(json_object_get(answer, "error"));
    if (answer && !refusal)
        return answer;
    pl_fail(err, "%s", refusal ? refusal : "plateau ended before it answered");
    err->code = refusal ? 0 : ESRCH;
    json_decref(answer);
    return NULL;
}

json_t *control_ask(const char *socket_path, json_t *request, int timeout_s, pl_error *err)
{
    PL_AUTO char *text = json_dumps(request, JSON_COMPACT), *line = pl_format("%s\n", text);
    json_decref(request);
    PL_AUTO pl_buffer reply = { 0 };
    bool answered = endpoint_exchange(socket_path, line, timeout_s, &reply, err);
    json_t *answer = answered ? read_answer(&reply, err) : NULL;
    return answer;
}

bool control_find_processes(const char *db_path, live_processes *found, pl_error *err)
{
    PL_AUTO_OF(pl_strings) paths = { 0 };
    bool ok = endpoint_list(db_path, &paths, err);
    PL_EACH (path, paths) {
        pl_error cause;
        json_t *status =
            control_ask(*path, json_pack("{ss}", "do", "status"), STATUS_TIMEOUT_S, &cause);
        if (status)
            PL_PUSH(*found, (live_process){ pl_strdup(*path), status });
        else if (cause.code != ESRCH)
            ok = pl_fail(err, "%s", cause.message);
    }
    return ok || found->count;
}

void live_processes_clear(live_processes *processes)
{
    PL_EACH (process, *processes) {
        free(process->socket_path);
        json_decref(process->status);
    }
    PL_CLEAR(*processes);
}
