/* The part of segment.h that is the same on every system. */
#include <string.h>

#include "probes/preload/segment.h"

void *segment_next(wire_table *table, size_t item_size, uint32_t limit)
{
    uint32_t index = table->count, chunk = wire_chunk_of(index);
    if (index >= limit || chunk >= WIRE_CHUNKS)
        return NULL;
    if (!table->chunks[chunk])
        table->chunks[chunk] = segment_take(item_size * (WIRE_FIRST_CHUNK << chunk), 8);
    return table->chunks[chunk] ? segment_item(table, item_size, index) : NULL;
}

bool segment_number_module(wire_module *module, const char *path, uint32_t *number)
{
    for (*number = 0; *number < probe_header->modules.count; ++*number) {
        const wire_module *known = SEGMENT_ITEM(wire_module, modules, *number);
        if (known->path_size == module->path_size &&
            !memcmp(known->build_id, module->build_id, sizeof module->build_id) &&
            !memcmp(segment_at(known->path), path, module->path_size))
            return true;
    }
    wire_module *added = SEGMENT_NEXT(wire_module, modules, WIRE_MAX_MODULES);
    if (!added || !(module->path = segment_take(module->path_size, 1)))
        return false;
    memcpy(segment_at(module->path), path, module->path_size);
    *added = *module;
    probe_header->modules.count++;
    return true;
}
