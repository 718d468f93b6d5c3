/* The formats of reports, and how they are chosen. */
#pragma once

#include <stddef.h>

#include "store/base/error.h"

typedef enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_JUNIT, FORMAT_HTML } report_format;

typedef struct {
    report_format format;
    size_t columns; /* of the terminal that text goes to; 0 gives plain lines */
    bool colour;
    const char *home; /* of a page that is served: the way back to the dashboard */
    int refresh_s;    /* of such a page: how often it fetches itself again; 0: never */
} report_style;

/* The style for standard output, from the word after --format; NULL means text. */
bool report_style_named(const char *name, report_style *style, pl_error *err);
/* The style for a file, from its extension. */
bool report_style_of_file(const char *path, report_style *style, pl_error *err);
