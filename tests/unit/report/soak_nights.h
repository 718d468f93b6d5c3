/* Recordings of ten hours and 600 cycles, made from curves without noise. */
#pragma once

#include "store/model/recording.h"

#define NIGHT_S (10 * PL_HOUR_S)
#define NIGHT_CYCLES 600

/* A value, as progress runs from 0 to 1. */
typedef double night_curve(double progress);

pl_recording night_new(void);
/* The name sets the unit and whether it decides and is exact, as in a live run. The result is
 * good until the next series is added. */
pl_series *night_add(pl_recording *night, const char *name, night_curve *curve);

/* Each starts at 100 MiB. The leak gains 10 MiB an hour, and the cache is full after three. */
night_curve night_flat, night_leak, night_cache, night_bending;
