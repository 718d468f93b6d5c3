/* What the daemon lends to its jobs and its maintenance. */
#pragma once

#include "daemon/service/service.h"

typedef struct {
    service *service;
    const char *db_path; /* absolute */
    logger log;
} daemon_context;
