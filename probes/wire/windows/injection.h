/* Makes the probe the first import of a process that has not yet run, so that it starts before the
 * program's own DLLs. plateau does this to a target, and the probe to the target's children. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <windows.h>

#define WIRE_INJECTION_MAGIC 0x7463656a6e496c70u

typedef struct {
    uint64_t doorbell, secret;
    uint32_t flags;
    bool zeroes;            /* see WIRE_ZEROING_VARIABLE */
    char library[MAX_PATH]; /* in ASCII: the loader knows no other names */
} wire_settings;

/* Lies just before the process's new table of imports. The probe puts the old entries back. */
typedef struct {
    uint64_t magic;
    wire_settings settings;
    IMAGE_DATA_DIRECTORY original[IMAGE_NUMBEROF_DIRECTORY_ENTRIES];
    uint64_t lookups[2], addresses[2];
} wire_injection;

typedef enum {
    WIRE_NO_OBSTACLE,
    WIRE_UNREADABLE,
    WIRE_NOT_X64,
    WIRE_MANAGED,          /* a .NET program without native code, whose imports are not read */
    WIRE_NO_DYNAMIC_CODE,  /* its policy forbids hooks */
    WIRE_SIGNED_CODE_ONLY, /* its policy forbids the DLL, and a failed import is fatal */
    WIRE_CONFINED,         /* it may be unable to read the DLL */
} wire_obstacle;

wire_obstacle wire_obstacle_in(HANDLE process);
bool wire_inject(HANDLE process, const wire_settings *settings);
