/* The report as one HTML file, in the order in which a reader asks. */
#pragma once

#include "report/history/run_report.h"
#include "report/render/document/style.h"

char *render_page(const run_report *r, report_style style); /* the caller frees it */
