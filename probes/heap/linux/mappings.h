/* A process's mappings, one at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

typedef struct {
    FILE *file;
    char *line;
    size_t line_capacity;

    uint64_t start, end;
    bool private_and_writable;
    const char *name; /* a path, [heap], [stack]..., or empty */
} mappings;

/* The id under which a process's memory can be read: its own, unless its first thread has ended. */
pid_t mappings_living_thread(pid_t pid);

/* False, with errno set, when the process is gone or closed to this user. */
bool mappings_open(mappings *maps, pid_t pid);
bool mappings_next(mappings *maps);
void mappings_close(mappings *maps);
