/* The numbers that go with a decision: rates, onset, warm-up, ceiling and the fitted curve. */
#pragma once

#include "report/trend/rules.h"

trend_result describe_decision(const decision *d);
/* The highest reading in this last share of the time. There must be one. */
double describe_peak(const trend_input *input, double share);
