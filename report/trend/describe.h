/* The numbers that go with a decision: rates, onset, warm-up, ceiling and the fitted curve. */
#pragma once

#include "report/trend/rules.h"

trend_result describe_decision(const decision *d);
/* The highest reading of the second half. There must be one. */
double describe_ceiling(const trend_input *input);
