/* The parts that process/private is made of. */
#pragma once

#include "report/findings/findings.h"

#define LEDGER_PREFIX "ledger/"
#define LEDGER_PARTS 6

typedef struct {
    const series_finding *finding;
    const char *meaning;
    double growth; /* since warm-up */
} ledger_part;

typedef struct {
    size_t count;
    ledger_part items[LEDGER_PARTS];
} ledger;

/* Those that were read at least twice. */
ledger ledger_of(const findings *found);
