/* The numbers that go with a decision: rates, onset, warm-up, ceiling and the fitted curve. */
#pragma once

#include "report/trend/rules.h"

trend_result describe_decision(const decision *d);
