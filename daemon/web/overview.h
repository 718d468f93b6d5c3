/* The dashboard's first page: the sessions, their open leaks, and the latest runs. */
#pragma once

#include "daemon/control/service_status.h"
#include "store/sqlite/store.h"

/* HTML that the caller frees, or NULL. */
char *overview_render(store *s, const service_status *status, pl_error *err);
