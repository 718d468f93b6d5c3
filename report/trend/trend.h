/* Detect: the verdict on one series from its own numbers. No clock, file or database. */
#pragma once

#include "report/trend/input.h"
#include "report/trend/result.h"

trend_result trend_judge(const trend_input *input);
/* A recording may go on while its program shuts down: a brief slide at the very end, to below all
 * of the second half. Returns how many readings come before it. */
size_t trend_before_shutdown(const pl_reading *readings, size_t count);
