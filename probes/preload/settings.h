/* What the environment asks for. Read once and inherited across fork: a program may clear it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool may_gate, records_under_seccomp;
    uint32_t flags;
    uint64_t doorbell, secret;
} probe_settings;

extern probe_settings settings;

/* False when the program began under a seccomp filter that may forbid the probe's system calls. */
bool settings_read(void);
