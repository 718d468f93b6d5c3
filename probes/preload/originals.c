#include "probes/preload/originals.h"

#include <elf.h>

next_functions next;

static _Atomic bool resolved;
static THREAD_LOCAL volatile bool resolving;
static struct dl_find_object allocator;
static uint32_t allocator_flags;

extern void __asan_init(void) __attribute__((weak));

bool next_is_allocator(const void *code)
{
    return code >= allocator.dlfo_map_start && code < allocator.dlfo_map_end;
}

bool next_resolve(void)
{
    if (LIKELY(resolved))
        return true;
    if (resolving)
        return false;
    resolving = true;
#define LOOK_UP(name) next.name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);
    NEXT_FUNCTIONS(LOOK_UP)
    _dl_find_object((void *)next.malloc, &allocator);
    if (next_is_allocator(dlsym(RTLD_NEXT, "gnu_get_libc_version")))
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
