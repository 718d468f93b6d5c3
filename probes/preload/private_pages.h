/* The probe's private memory. What is resident is counted to the page, so that the reader can keep
 * it out of the process's figures. None of it passes to a forked child. All of this needs the lock,
 * keeps errno, and gives NULL when memory is short. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void *pages_take(size_t size);    /* zeroed and resident */
void *pages_reserve(size_t size); /* zeroed; call pages_count_if_untouched before each write */
/* Gives the memory back. It stays mapped, and reads as zeros. */
void pages_discard(void *pages, size_t size);
void pages_count_if_untouched(const void *address);

/* Whether an address is in this memory, the segment or the PER_PROCESS variables. */
bool pages_are_own(uintptr_t address);
void pages_stay_unlocked(void); /* from now on, even if the program has new mappings locked */
/* Unmaps all of it for good, and the whole pages of one large PER_PROCESS variable. */
void pages_unmap_all(void *variable, size_t size);
