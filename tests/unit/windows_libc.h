/* What the tests use of glibc, and the Windows C runtime lacks. The build includes it in each. The
 * random numbers are the same, so that a seed gives the same case on both systems. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

__attribute__((selectany)) unsigned short unit_rand48_state[3] = { 0x330e, 0xabcd, 0x1234 };

static inline uint64_t unit_rand48(unsigned short *state)
{
    uint64_t next =
        (state[0] | (uint64_t)state[1] << 16 | (uint64_t)state[2] << 32) * 0x5deece66d + 11;
    for (int i = 0; i < 3; i++)
        state[i] = (unsigned short)(next >> 16 * i);
    return next & ((1ull << 48) - 1);
}

static inline void srand48(int64_t seed)
{
    unit_rand48_state[0] = 0x330e;
    unit_rand48_state[1] = (unsigned short)seed;
    unit_rand48_state[2] = (unsigned short)(seed >> 16);
}

#define erand48(state) ((double)unit_rand48(state) / 0x1p48)
#define nrand48(state) ((long)(unit_rand48(state) >> 17))
#define drand48() erand48(unit_rand48_state)
#define lrand48() nrand48(unit_rand48_state)
#define setenv(name, value, overwrite) _putenv_s(name, value)
