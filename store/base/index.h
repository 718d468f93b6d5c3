/* Numbers distinct keys 0, 1, 2... in order of arrival, so a list beside it can hold their data. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "store/base/buffer.h"
#include "store/base/memory.h"

#define PL_NONE UINT32_MAX /* in place of any number that refers to an item of a list */

/* Empty when zeroed. Keys are copied. */
typedef struct {
    pl_buffer keys;
    PL_LIST(struct pl_index_entry) entries;
    uint32_t *slots;
    size_t slot_count;
} pl_index;

/* The key's number. A new key gets the next one, which is entries.count before the call. */
uint32_t pl_index_add(pl_index *index, const void *key, size_t size);
uint32_t pl_index_find(const pl_index *index, const void *key, size_t size); /* or PL_NONE */
void pl_index_clear(pl_index *index);

/* FNV-1a. Stored ids depend on it, so it never changes. Start from PL_HASH_START. */
#define PL_HASH_START 0xcbf29ce484222325ULL
uint64_t pl_hash(uint64_t hash, const void *bytes, size_t size);
