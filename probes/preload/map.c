#include "probes/preload/map.h"

#include "probes/preload/private_pages.h"

#define FIRST_SLOTS (WIRE_PAGE / sizeof(map_slot))

static map_slot *slot_for(map_slot *slots, size_t mask, uint64_t key)
{
    size_t i = map_mix(0, key) & mask;
    while (slots[i].key && slots[i].key != key)
        i = (i + 1) & mask;
    return &slots[i];
}

static void fill(map_slot *slot, uint64_t key, uint64_t value)
{
    atomic_store_explicit(&slot->value, value, memory_order_relaxed);
    atomic_store_explicit(&slot->key, key, memory_order_release);
}

bool map_make_room(map *table)
{
    map_slot *old = table->slots;
    size_t old_count = old ? table->mask + 1 : 0;
    if (table->count < old_count / 8 * 5)
        return true;
    size_t count = old ? 2 * old_count : FIRST_SLOTS;
    map_slot *slots = pages_take(count * sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < old_count; i++)
        if (old[i].key)
            fill(slot_for(slots, count - 1, old[i].key), old[i].key, old[i].value);
    table->slots = slots;
    table->mask = count - 1;
    pages_discard(old, old_count * sizeof *old); /* who is still reading it finds nothing */
    return true;
}

void map_set(map *table, uint64_t key, uint64_t value)
{
    map_slot *slot = slot_for(table->slots, table->mask, key);
    table->count += !slot->key;
    fill(slot, key, value);
}

void map_forget_keys(map *table, uint64_t from, uint64_t below)
{
    for (size_t i = 0; table->slots && i <= table->mask; i++)
        if (table->slots[i].key >= from && table->slots[i].key < below)
            table->slots[i].value = 0;
}
