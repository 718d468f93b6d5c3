/* Puts a ruling into numbers, a curve and a sentence. */
#pragma once

#include "report/trend/ruling.h"

trend_result account_of(const trend_input *input, const views *seen, const ruling *ruled);
