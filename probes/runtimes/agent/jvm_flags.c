#include "probes/runtimes/agent/jvm_flags.h"

#include <string.h>

#include "probes/runtimes/agent/agent.h"

/* The exported variables that describe one table. */
typedef struct {
    const char **rows;
    const uint64_t *stride, *type, *value, *field;
} vm_table;

#define TABLE(kind, value)                                                     \
    "gHotSpotVM" kind "s\0gHotSpotVM" kind "EntryArrayStride\0gHotSpotVM" kind \
    "EntryTypeNameOffset\0gHotSpotVM" kind "Entry" value "Offset\0"
#define FIELDS(value) TABLE("Struct", value) "gHotSpotVMStructEntryFieldNameOffset\0"

static const char *text_at(const char *place)
{
    return *(const char *const *)place;
}

/* What a table says of the class JVMFlag, or of one of its fields. */
static bool look_up(void *library, const char *variables, const char *field, uintptr_t *value)
{
    vm_table table = { 0 };
    if (!agent_find_functions(library, variables, &table))
        return false;
    for (const char *row = *table.rows; text_at(row + *table.type); row += *table.stride)
        if (!strcmp(text_at(row + *table.type), "JVMFlag") &&
            (!table.field || !strcmp(text_at(row + *table.field), field))) {
            *value = *(const uintptr_t *)(row + *table.value);
            return true;
        }
    return false;
}

uintptr_t *jvm_flags_find(void *library, const char *name)
{
    uintptr_t flags, size, name_offset, address_offset;
    if (!look_up(library, FIELDS("Address"), "flags", &flags) ||
        !look_up(library, FIELDS("Offset"), "_name", &name_offset) ||
        !look_up(library, FIELDS("Offset"), "_addr", &address_offset) ||
        !look_up(library, TABLE("Type", "Size"), "", &size))
        return NULL;
    for (const char *flag = *(const char **)flags; text_at(flag + name_offset); flag += size)
        if (!strcmp(text_at(flag + name_offset), name))
            return *(uintptr_t *const *)(flag + address_offset);
    return NULL;
}
