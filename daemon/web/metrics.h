/* A host's status in Prometheus's text format. */
#pragma once

#include <jansson.h>

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

char *metrics_render(const json_t *status); /* the caller frees it */
