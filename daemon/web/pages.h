/* What the web server answers, by path. */
#pragma once

#include "daemon/control/service_status.h"

typedef struct {
    unsigned status; /* of HTTP */
    const char *type;
    char *body; /* the caller frees it */
} page;

bool page_reads_store(const char *path); /* such a page can take a while */
page page_at(const char *path, const service_status *status, const char *db_path);
page error_page(unsigned status, const char *cause);
