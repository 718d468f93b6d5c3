/* What the daemon lends to its sessions and its chores. */
#pragma once

#include "daemon/schedule/errands.h"
#include "daemon/service/service.h"

typedef struct {
    host *host;
    errands errands;
    const char *db_path; /* absolute */
    logger log;
} workplace;
