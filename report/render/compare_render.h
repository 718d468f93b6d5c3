/* A comparison of two runs, in any format. */
#pragma once

#include "report/history/compare.h"
#include "report/render/document/style.h"

char *comparison_render(const comparison *c, report_style style); /* the caller frees it */
