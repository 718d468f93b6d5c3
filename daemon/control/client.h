/* Asks the live processes of a database. These calls wait. */
#pragma once

#include <jansson.h>

#include "store/base/memory.h"

/* The answer, or NULL; a refusal is a failure. Takes the request's reference. err->code is ESRCH if
 * the process is gone. */
json_t *control_ask(const char *socket_path, json_t *request, int timeout_s, pl_error *err);

typedef struct {
    char *socket_path;
    json_t *status;
} live_process;

typedef PL_LIST(live_process) live_processes;

/* Fills an empty list. A process that does not answer is a failure only if no other does. */
bool control_find_processes(const char *db_path, live_processes *found, pl_error *err);
void live_processes_clear(live_processes *processes);
