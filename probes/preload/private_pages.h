/* The probe's private memory. What is resident is counted to the page, so that the reader can keep
 * it out of the process's figures. None of it passes to a forked child. All of this needs the lock,
 * keeps errno, and gives NULL when memory is short. */
#pragma once

#include <stddef.h>

void *pages_take(size_t size);    /* zeroed and resident */
void *pages_reserve(size_t size); /* zeroed; call pages_count_if_untouched before each write */
/* Gives the memory back. It stays mapped, and reads as zeros. */
void pages_discard(void *pages, size_t size);
void pages_count_if_untouched(const void *address);
