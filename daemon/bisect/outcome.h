/* What a search found, with the comparison across the commit, in any format. */
#pragma once

#include "daemon/bisect/search.h"
#include "report/render/document/style.h"

typedef struct {
    const bisect_result *result;
    const char *description; /* of the earliest commit that is known to be bad */
} bisect_outcome;

char *bisect_outcome_render(const bisect_outcome *outcome,
                            report_style style); /* the caller frees it */
