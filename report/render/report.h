/* The report of one run, in any format. The caller frees what these return. */
#pragma once

#include "report/history/run_report.h"
#include "report/render/document/style.h"

char *report_render(const run_report *r, report_style style);
/* Loads, judges and renders a stored run, also one in progress. NULL on failure. */
char *report_of_stored_run(store *s, int64_t run_id, report_style style, pl_error *err);
