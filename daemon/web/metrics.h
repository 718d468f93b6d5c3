/* The status in Prometheus's text format. */
#pragma once

#include "daemon/control/service_status.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

char *metrics_render(const service_status *status); /* the caller frees it */
