#include "daemon/session/crash_stack.h"

#include <string.h>

#include "probes/symbols/symbols.h"
#include "report/render/sections/sections.h"

enum { MAX_STACKS = 16, SHOWN_FRAMES = 24 };

static uint64_t key_of(const pl_profile *profile)
{
    uint64_t key = PL_HASH_START;
    PL_EACH (module, profile->modules)
        key = pl_hash(key, module->path, strlen(module->path));
    PL_EACH (location, profile->locations)
        key = pl_hash(key, &location->offset, sizeof location->offset);
    return key;
}

static void resolve_module(pl_profile *profile, uint32_t module)
{
    PL_LIST(pl_location) own = { 0 };
    PL_EACH (location, profile->locations)
        if (location->module == module)
            PL_PUSH(own, *location);
    free(symbols_resolve(&(symbols_source){ .module = &profile->modules.items[module] }, own.items,
                         own.count));
    size_t next = 0;
    PL_EACH (location, profile->locations)
        if (location->module == module && next < own.count)
            *location = own.items[next++];
    free(own.items);
}

const char *crash_stack_text(crash_stacks *known, pl_profile *stack)
{
    if (!stack || !stack->locations.count)
        return NULL;
    uint64_t key = key_of(stack);
    uint32_t number = pl_index_find(&known->keys, &key, sizeof key);
    if (number != PL_NONE || known->texts.count == MAX_STACKS)
        return number == PL_NONE ? NULL : known->texts.items[number];
    for (uint32_t module = 0; module < stack->modules.count; module++)
        resolve_module(stack, module);
    suspect shown = { 0 };
    pl_stack_frames(stack, stack->stacks.items, &shown.frames);
    pl_index_add(&known->keys, &key, sizeof key);
    PL_PUSH(known->texts, section_stack(&shown, SHOWN_FRAMES));
    free(shown.frames.items);
    return PL_LAST(known->texts);
}

void crash_stacks_clear(crash_stacks *known)
{
    pl_index_clear(&known->keys);
    pl_strings_clear(&known->texts);
}

void crash_stack_free(pl_profile *stack)
{
    if (stack)
        pl_profile_clear(stack);
    free(stack);
}
