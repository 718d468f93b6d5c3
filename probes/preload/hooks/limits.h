/* Keeps the probe's memory from counting against the program's limits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A request for this many bytes has failed. If it would fit the process's limit without the probe,
 * the probe withdraws and unmaps its memory. True when the request should be made once more. Keeps
 * errno, and must not be called from within a hook. */
bool limits_make_room(size_t size);
