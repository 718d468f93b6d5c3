#include "probes/import/recording/frames.h"

#include <math.h>

#include "store/base/text.h"

#define MAX_BYTES 1e15

static char *clean_copy(regex_span text)
{
    PL_AUTO char *raw = span_copy(text);
    return text.size ? pl_text_line(raw) : NULL;
}

static uint32_t module_at(frame_table *table, regex_span path)
{
    uint32_t module = path.size ? pl_index_add(&table->modules, path.start, path.size) : PL_NONE;
    if (module == table->profile->modules.count) {
        char *clean = clean_copy(path);
        /* So that a Windows module, too, is shown by its file's name. */
        for (char *at = clean; at && (at = strchr(at, '\\'));)
            *at = '/';
        PL_PUSH(table->profile->modules, (pl_module){ .path = clean });
    }
    return module;
}

void frames_map(frame_table *table, const char *path, frame_mapping where)
{
    where.module = module_at(table, span_of(path));
    PL_PUSH(table->mappings, where);
    table->mappings_sorted = false;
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

uint32_t frames_named(frame_table *table, regex_span module, uint64_t offset, regex_span function,
                      regex_span file, uint32_t line)
{
    pl_location named = { module_at(table, module), .offset = offset };
    uint64_t key[] = { named.module, offset, line,
                       pl_hash(PL_HASH_START, function.start, function.size),
                       pl_hash(PL_HASH_START, file.start, file.size) };
    uint32_t location = pl_index_add(&table->locations, key, sizeof key);
    if (location < table->profile->locations.count)
        return location;
    if (function.size)
        PL_PUSH(named.frames, (pl_frame){ clean_copy(function), clean_copy(file), .line = line });
    PL_PUSH(table->profile->locations, named);
    return location;
}

static bool is_allocator(const pl_profile *profile, uint32_t location)
{
    const pl_location *at = &profile->locations.items[location];
    if (at->frames.count) /* Go's runtime allocates on behalf of its caller */
        return pl_starts_with(at->frames.items->function, "runtime.");
    return at->module != PL_NONE &&
           regex_search("^lib(je|tc)malloc", pl_file_name(profile->modules.items[at->module].path));
}

bool frames_count(frame_table *table, double bytes, double blocks)
{
    PL_RESERVE(table->path, 1);
    const uint32_t *path = table->path.items;
    size_t depth = PL_MIN(table->path.count, IMPORT_MAX_FRAMES);
    table->path.count = 0;
    for (; depth > 1 && is_allocator(table->profile, *path); depth--)
        path++;
    uint32_t stack = pl_index_add(&table->stacks, path, depth * sizeof *path);
    if (stack == table->held.count) {
        PL_PUSH(table->held, (pl_usage){ 0 });
        PL_PUSH(table->profile->stacks, (pl_stack){ .heap = pl_strdup(IMPORT_HEAP) });
        for (size_t i = 0; i < depth; i++)
            PL_PUSH(PL_LAST(table->profile->stacks).locations, path[i]);
    }
    pl_usage *held = &table->held.items[stack];
    held->bytes += llround(fmin(bytes, MAX_BYTES));
    held->blocks += llround(fmin(fmin(blocks, bytes), MAX_BYTES));
    return stack < IMPORT_MAX_STACKS && held->bytes < MAX_BYTES;
}

void frames_end_snapshot(frame_table *table, uint32_t snapshot)
{
    PL_EACH (held, table->held) {
        held->snapshot = snapshot;
        if (snapshot != PL_NONE)
            pl_stack_set_usage(&table->profile->stacks.items[held - table->held.items], *held);
        *held = (pl_usage){ 0 };
    }
}

void frame_table_clear(frame_table *table)
{
    pl_index_clear(&table->modules);
    pl_index_clear(&table->locations);
    pl_index_clear(&table->stacks);
    free(table->mappings.items);
    free(table->path.items);
    free(table->held.items);
}
