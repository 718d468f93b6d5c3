/* Where the live processes of a database can be reached: one endpoint each, open to its user alone.
 * Each has a file in a folder beside the database. */
#pragma once

#include <uv.h>

#include "store/base/buffer.h"
#include "store/base/memory.h"

#define ENDPOINT_FOLDER_SUFFIX "-live"
extern const char endpoint_suffix[]; /* of the files */

/* Binds an initialised pipe. Returns the endpoint's path, or NULL. db_path is absolute. */
char *endpoint_bind(uv_pipe_t *listener, const char *db_path, pl_error *err);
void endpoint_remove(char *path);                /* and frees the path */
bool endpoint_trusts(const uv_pipe_t *accepted); /* the other end is this user, or root */

bool endpoint_list(const char *db_path, pl_strings *paths, pl_error *err);
/* Sends a line and waits for the whole answer. err->code is ESRCH if the process is gone. */
bool endpoint_exchange(const char *path, const char *line, int timeout_s, pl_buffer *answer,
                       pl_error *err);
