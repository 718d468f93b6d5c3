/* What the environment asks for. Read once and inherited across fork: a program may clear it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool may_gate, zeroes, records_under_seccomp;
    uint32_t flags;
    uint64_t doorbell, secret;
    uint64_t reader, reader_namespace;
} probe_settings;

extern probe_settings settings;

/* False when the program began under a seccomp filter that may forbid the probe's system calls. */
bool settings_read(void);
/* Where Yama lets only a process's ancestors read it, lets the launcher's helpers do so too. */
void settings_admit_reader(void);
