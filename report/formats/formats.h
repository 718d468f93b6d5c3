/* The renderers behind report_render. The caller frees what they return. */
#pragma once

#include "report/report.h"

char *render_brief(const report *r, report_style style); /* text or Markdown */
char *render_json(const report *r);
char *render_junit(const report *r);
char *render_page(const report *r);
