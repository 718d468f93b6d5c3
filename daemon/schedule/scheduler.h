/* The daemon: keeps the sessions of a config file going until a signal ends it. */
#pragma once

#include "store/base/error.h"

/* db, unless NULL, wins over the file's. Fails only if it cannot start. */
bool scheduler_run(const char *config_path, const char *db, pl_error *err);
