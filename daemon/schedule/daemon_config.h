/* All that a config file asks of the daemon, checked. */
#pragma once

#include "config/file.h"

typedef struct {
    session_config config;
    uint64_t fingerprint;
    char *command_line; /* the shell line that does the same in the foreground */
} job_config;

typedef struct {
    process_config process;
    session_config defaults; /* its receivers get the digest */
    PL_LIST(job_config) sessions;
} daemon_config;

/* db, unless NULL, wins over the file's. Clear `out` even after a failure. */
bool daemon_config_load(const char *path, const char *db, daemon_config *out, pl_error *err);
void daemon_config_clear(daemon_config *a);
void job_config_clear(job_config *session);
