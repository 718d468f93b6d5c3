/* Space in the segment that is shared with the reader. It is never given back. Whatever takes some
 * needs the lock, and gives 0 or NULL when the segment or the table is full. */
#pragma once

#include "probes/preload/probe_state.h"

bool segment_create(void); /* sets probe_header */
/* Gives up unused address space, before the process is held to a limit on it. */
void segment_fit_limit(uint64_t address_space_bytes);

size_t segment_size(void);

wire_offset segment_take(size_t size, size_t alignment); /* zeroed */

HOT void *segment_at(wire_offset offset)
{
    return (char *)probe_header + offset;
}

HOT void *segment_item(const wire_table *table, size_t item_size, uint32_t index)
{
    uint32_t chunk = wire_chunk_of(index);
    return segment_at(table->chunks[chunk] + (index - wire_chunk_start(chunk)) * item_size);
}

/* The item after a table's last. The caller fills it, then raises the table's count. */
void *segment_next(wire_table *table, size_t item_size, uint32_t limit);
/* Finds a module in its table, or adds it there with its path. */
bool segment_number_module(wire_module *module, const char *path, uint32_t *number);

#define SEGMENT_ITEM(type, table, index) \
    ((type *)segment_item(&probe_header->table, sizeof(type), index))
#define SEGMENT_NEXT(type, table, limit) \
    ((type *)segment_next(&probe_header->table, sizeof(type), limit))
