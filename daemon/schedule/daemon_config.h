/* All that a config file asks of the daemon, checked. */
#pragma once

#include "config/file.h"

typedef struct {
    session_config config;
    uint64_t fingerprint;
    char *command_line; /* the shell line that does the same in the foreground */
} agenda_session;

typedef struct {
    process_config process;
    session_config defaults; /* its receivers get the digest */
    PL_LIST(agenda_session) sessions;
} agenda;

/* db, unless NULL, wins over the file's. Clear the agenda even after a failure. */
bool agenda_load(const char *path, const char *db, agenda *out, pl_error *err);
void agenda_clear(agenda *a);
void agenda_session_clear(agenda_session *session);
