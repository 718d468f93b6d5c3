#include "probes/preload/originals.h"

#include "probes/preload/elf_object.h"

#define MAX_ALLOCATORS 8

next_functions next;

static _Atomic bool resolved;
static THREAD_LOCAL volatile bool resolving;
static int (*find_object)(void *address, struct dl_find_object *object);
static struct dl_find_object allocators[MAX_ALLOCATORS];
static _Atomic size_t allocator_count;
static uint32_t allocator_flags;

extern void __asan_init(void) __attribute__((weak));

/* Stands in for glibc's within the probe, whose copy of the compiler's unwinder calls it too. */
int __wrap__dl_find_object(void *address, struct dl_find_object *object);
int __wrap__dl_find_object(void *address, struct dl_find_object *object)
{
    return find_object ? find_object(address, object) : -1;
}

bool next_is_supported(void)
{
    return find_object;
}

bool next_is_malloc(const void *code)
{
    return code >= allocators[0].dlfo_map_start && code < allocators[0].dlfo_map_end;
}

bool next_is_allocator(const void *code)
{
    for (size_t i = 0; i < allocator_count; i++)
        if (code >= allocators[i].dlfo_map_start && code < allocators[i].dlfo_map_end)
            return true;
    return false;
}

void next_add_allocator(void *code)
{
    if (allocator_count < MAX_ALLOCATORS && !next_is_allocator(code) &&
        _dl_find_object(code, &allocators[allocator_count]) == 0)
        allocator_count++;
}

/* Before glibc 2.34, dlsym is in a library that the program may not have loaded. */
static void *search_later_objects(const char *name)
{
    const struct link_map *map = &_r_debug ? _r_debug.r_map : NULL;
    while (map && map->l_ld != _DYNAMIC)
        map = map->l_next;
    void *found = NULL;
    while (!found && map && (map = map->l_next)) {
        elf_object object = elf_object_of(map);
        found = elf_function(&object, name);
    }
    return found;
}

void *next_look_up(const char *name)
{
    if (!dlsym)
        return search_later_objects(name);
    void *found = dlsym(RTLD_NEXT, name);
    if (!found)
        dlerror(); /* or the program would find the message */
    return found;
}

bool next_resolve(void)
{
    if (LIKELY(resolved))
        return true;
    if (resolving)
        return false;
    resolving = true;
#define LOOK_UP(name) next.name = (__typeof__(name) *)next_look_up(#name);
    NEXT_FUNCTIONS(LOOK_UP)
    find_object = (__typeof__(find_object))next_look_up("_dl_find_object");
    next_add_allocator((void *)next.malloc);
    if (find_object && next_is_allocator(next_look_up("gnu_get_libc_version")))
        allocator_flags |= WIRE_GLIBC_MALLOC;
    if (__asan_init)
        allocator_flags |= WIRE_SANITIZED;
    resolving = false;
    resolved = true;
    return true;
}

uint32_t next_allocator_flags(void)
{
    return allocator_flags;
}

bool next_is_replaced(const char *name)
{
    void *first = dlsym(RTLD_DEFAULT, name);
    struct dl_find_object owner, probe;
    if (_dl_find_object(first, &owner) != 0 || _dl_find_object(&next, &probe) != 0 ||
        owner.dlfo_link_map == probe.dlfo_link_map)
        return false;
    /* A program that takes a function's address may hold a stub for it, which defines nothing. */
    Dl_info place;
    const Elf64_Sym *symbol = NULL;
    return dladdr1(first, &place, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
           symbol->st_shndx != SHN_UNDEF;
}
