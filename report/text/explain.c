#include "report/text/explain.h"

#include <stdio.h>

sentence explain_series(const findings *found, const series_finding *series)
{
    (void)found;
    sentence out;
    snprintf(out.text, sizeof out.text, "%s", series->trend.reason);
    return out;
}
