#include "probes/preload/windows/patch.h"

#include <string.h>

#include "probes/preload/windows/instructions.h"
#include "probes/preload/windows/nt.h"

#define GRANULE 0x10000
#define FARTHEST 0x40000000
enum { MAX_PATCHES = 64 };

/* The probe may lie too far for a short jump, so one leads to a long one near ntdll. */
typedef struct {
    uint8_t far_jump[8];
    void *replacement;
    uint8_t trampoline[TRAMPOLINE_BYTES];
} stub;

typedef struct {
    volatile LONG64 *start;
    LONG64 before, after;
} patch;

static patch patches[MAX_PATCHES];
static size_t patch_count;

static stub *allocate_near_ntdll(void)
{
    char *ntdll = (char *)GetModuleHandleW(L"ntdll.dll");
    stub *stubs = NULL;
    for (intptr_t distance = GRANULE; !stubs && distance < FARTHEST; distance += GRANULE)
        stubs = VirtualAlloc(ntdll - distance, MAX_PATCHES * sizeof *stubs,
                             MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    return stubs;
}

static bool prepare(const hook *wanted, stub *stubs)
{
    uint8_t *function = nt_function(wanted->name);
    if (!function || patch_count == MAX_PATCHES)
        return !function && wanted->optional;
    stub *near_by = &stubs[patch_count];
    *near_by = (stub){ { 0xff, 0x25, 2 }, wanted->replacement, { 0 } }; /* jmp [rip + 2] */
    patch *p = &patches[patch_count++];
    p->start = (LONG64 *)function;
    p->before = p->after = *p->start;
    memcpy(wanted->original, &(void *){ near_by->trampoline }, sizeof(void *));
    return (uintptr_t)function % sizeof p->after == 0 &&
           instructions_make_trampoline(function, near_by->trampoline) &&
           instructions_make_jump((uint8_t *)&p->after, function, near_by->far_jump);
}

/* In one store, so that no thread can meet half a jump. */
static bool exchange(volatile LONG64 *start, LONG64 from, LONG64 to)
{
    DWORD protection;
    if (!VirtualProtect((void *)start, sizeof to, PAGE_EXECUTE_READWRITE, &protection))
        return false;
    bool changed = InterlockedCompareExchange64(start, to, from) == from;
    VirtualProtect((void *)start, sizeof to, protection, &protection);
    FlushInstructionCache(THIS_PROCESS, (void *)start, sizeof to);
    return changed;
}

bool patch_all(const hook *const *tables)
{
    stub *stubs = allocate_near_ntdll();
    bool ready = stubs;
    for (; *tables; tables++)
        for (const hook *wanted = *tables; ready && wanted->name; wanted++)
            ready = prepare(wanted, stubs);
    if (!ready ||
        !VirtualProtect(stubs, MAX_PATCHES * sizeof *stubs, PAGE_EXECUTE_READ, &(DWORD){ 0 }))
        return false;
    size_t done = 0;
    while (done < patch_count &&
           exchange(patches[done].start, patches[done].before, patches[done].after))
        done++;
    if (done == patch_count)
        return true;
    while (done--)
        exchange(patches[done].start, patches[done].after, patches[done].before);
    return false;
}
