/* The renderers behind report_render. The caller frees what they return. */
#pragma once

#include "report/history/run_report.h"
#include "report/render/document/style.h"

char *render_brief(const run_report *r, report_style style); /* text or Markdown */
char *render_json(const run_report *r);
char *render_junit(const run_report *r);
