/* The kernel objects through which the probe and its reader meet. Each name is a prefix and a
 * number in hex: a process's id, or the doorbell's name. */
#pragma once

#include <stdint.h>
#include <wchar.h>

#define WIRE_SEGMENT_PREFIX L"Local\\plateau-segment-"
#define WIRE_ANSWER_PREFIX L"Local\\plateau-answer-" /* an event */
#define WIRE_DOORBELL_PREFIX L"\\\\.\\pipe\\plateau-doorbell-"
/* Under Wine a process itself answers a walk over its regions, in a signal handler. Once it has
 * killed its other threads, that can wait for ever for a lock which one of them held. So it first
 * sets the event, which stops walks, and takes the mutex, which each walk holds. */
#define WIRE_ENDING_PREFIX L"Local\\plateau-ending-"
#define WIRE_WALK_PREFIX L"Local\\plateau-walk-"
#define WIRE_WALK_WAIT_MS 5000
#define WIRE_SEGMENT_BYTES (256u << 20) /* reserved; the probe commits it as it goes */

typedef struct {
    wchar_t text[64];
} wire_name;

static inline wire_name wire_name_of(const wchar_t *prefix, uint64_t number)
{
    wire_name name = { 0 };
    wchar_t *at = name.text;
    while (*prefix)
        *at++ = *prefix++;
    for (int shift = 60; shift >= 0; shift -= 4)
        *at++ = L"0123456789abcdef"[number >> shift & 15];
    return name;
}
