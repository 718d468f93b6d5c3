#include "probes/import/recording/frames.h"

#include <string.h>

#include "store/base/text.h"

static uint32_t module_at(frame_table *table, const char *path)
{
    uint32_t module = pl_index_add(&table->modules, path, strlen(path));
    if (module == table->profile->modules.count) {
        char *clean = pl_text_line(path);
        /* So that a Windows module, too, is shown by its file's name. */
        for (char *at = clean; (at = strchr(at, '\\'));)
            *at = '/';
        PL_PUSH(table->profile->modules, (pl_module){ .path = clean });
    }
    return module;
}

void frames_map(frame_table *table, const char *path, frame_mapping where)
{
    where.module = module_at(table, path);
    PL_PUSH(table->mappings, where);
    table->mappings_sorted = false;
}

void frames_unmap(frame_table *table)
{
    table->mappings.count = 0;
}

static int by_start(const void *a, const void *b)
{
    return PL_ORDER(((const frame_mapping *)a)->start, ((const frame_mapping *)b)->start);
}

static int locate(const void *address, const void *mapping)
{
    const frame_mapping *m = mapping;
    return *(const uint64_t *)address < m->start ? -1 : *(const uint64_t *)address >= m->end;
}

uint32_t frames_at_address(frame_table *table, uint64_t address)
{
    if (!table->mappings_sorted)
        PL_SORT(table->mappings, by_start);
    table->mappings_sorted = true;
    const frame_mapping *m =
        table->mappings.count
            ? bsearch(&address, table->mappings.items, table->mappings.count, sizeof *m, locate)
            : NULL;
    uint64_t key[] = { m ? m->module : PL_NONE, m ? address - m->start + m->offset : address };
    uint32_t location = pl_index_add(&table->locations, key, sizeof key);
    if (location == table->profile->locations.count)
        PL_PUSH(table->profile->locations, (pl_location){ (uint32_t)key[0], .offset = key[1] });
    return location;
}

uint32_t frames_named(frame_table *table, const char *module, uint64_t offset, const char *function,
                      const char *file, uint32_t line)
{
    pl_location named = { module ? module_at(table, module) : PL_NONE, .offset = offset };
    char *key = pl_format("%08x %016llx %u %s\n%s", named.module, (unsigned long long)offset, line,
                          function ? function : "", file ? file : "");
    uint32_t location = pl_index_add(&table->locations, key, strlen(key));
    free(key);
    if (location < table->profile->locations.count)
        return location;
    if (function)
        PL_PUSH(named.frames, (pl_frame){ .function = pl_text_line(function),
                                          .file = file ? pl_text_line(file) : NULL,
                                          .line = line });
    PL_PUSH(table->profile->locations, named);
    return location;
}

void frames_clear(frame_table *table)
{
    pl_index_clear(&table->modules);
    pl_index_clear(&table->locations);
    PL_CLEAR(table->mappings);
}
