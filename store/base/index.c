#include "store/base/index.h"

#include <string.h>

struct pl_index_entry {
    size_t offset, size;
    uint64_t hash;
};

uint64_t pl_hash(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3ULL;
    return hash;
}

/* The slot that holds the key, or the empty one where it belongs. */
static uint32_t *slot_of(const pl_index *index, const void *key, size_t size, uint64_t hash)
{
    for (size_t at = hash ^ hash >> 32;; at++) {
        uint32_t *slot = &index->slots[at & (index->slot_count - 1)];
        if (*slot == PL_NONE)
            return slot;
        const struct pl_index_entry *entry = &index->entries.items[*slot];
        if (entry->hash == hash && entry->size == size &&
            (!size || !memcmp(index->keys.bytes + entry->offset, key, size)))
            return slot;
    }
}

static void grow(pl_index *index)
{
    index->slot_count = index->slot_count ? 2 * index->slot_count : 16;
    index->slots = pl_resize(index->slots, index->slot_count, sizeof *index->slots);
    memset(index->slots, 0xff, index->slot_count * sizeof *index->slots);
    for (uint32_t i = 0; i < index->entries.count; i++) {
        const struct pl_index_entry *entry = &index->entries.items[i];
        *slot_of(index, index->keys.bytes + entry->offset, entry->size, entry->hash) = i;
    }
}

uint32_t pl_index_add(pl_index *index, const void *key, size_t size)
{
    if (2 * index->entries.count >= index->slot_count)
        grow(index);
    uint64_t hash = pl_hash(PL_HASH_START, key, size);
    uint32_t *slot = slot_of(index, key, size, hash);
    if (*slot == PL_NONE) {
        *slot = index->entries.count;
        PL_PUSH(index->entries, (struct pl_index_entry){ index->keys.size, size, hash });
        pl_buffer_add(&index->keys, key, size);
    }
    return *slot;
}

uint32_t pl_index_find(const pl_index *index, const void *key, size_t size)
{
    if (!index->slot_count)
        return PL_NONE;
    return *slot_of(index, key, size, pl_hash(PL_HASH_START, key, size));
}

void pl_index_clear(pl_index *index)
{
    pl_buffer_clear(&index->keys);
    free(index->entries.items);
    free(index->slots);
    *index = (pl_index){ 0 };
}
