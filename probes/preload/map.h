/* A hash table between non-zero 64-bit numbers, empty when zeroed. Changes need the lock. Finding
 * does not, but may then miss a key that is there: look again under the lock before adding it. */
#pragma once

#include "probes/preload/probe_state.h"

typedef struct {
    _Atomic uint64_t key, value;
} map_slot;

typedef struct {
    map_slot *_Atomic slots;
    _Atomic size_t mask; /* published after the slots, so that it never exceeds them */
    size_t count;
} map;

HOT uint64_t map_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 32;
}

HOT uint64_t map_find(const map *table, uint64_t key) /* or 0 */
{
    size_t mask = table->mask;
    const map_slot *slots = table->slots;
    for (size_t tries = mask, i = map_mix(0, key); tries; tries--, i++) {
        uint64_t found = slots[i & mask].key;
        if (found == key)
            return slots[i & mask].value;
        if (!found)
            break;
    }
    return 0;
}

/* Whether one more key can be set. False when memory is short. */
bool map_make_room(map *table);
void map_set(map *table, uint64_t key, uint64_t value);
void map_forget_keys(map *table, uint64_t from, uint64_t below);
