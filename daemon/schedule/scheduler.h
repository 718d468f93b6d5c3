/* The daemon: keeps the sessions of a config file going until a signal ends it. */
#pragma once

#include "store/base/error.h"

typedef enum { SCHEDULER_STOPPED, SCHEDULER_BAD_CONFIG, SCHEDULER_FAILED } scheduler_outcome;

/* db, unless NULL, wins over the file's. Fails only if it cannot start. */
scheduler_outcome scheduler_run(const char *config_path, const char *db, pl_error *err);
