/* What the daemon lends to its sessions and its maintenance. */
#pragma once

#include "daemon/schedule/errands.h"
#include "daemon/service/service.h"

typedef struct {
    service *service;
    errands errands;
    const char *db_path; /* absolute */
    logger log;
} daemon_context;
