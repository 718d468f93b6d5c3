/* The target of `plateau self-test`. For each line of input it works on the heaps, reports what
 * they have gained by its own count and by HeapWalk, and answers "done". */
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#include "plateau.h"

enum { THREADS = 4, SLOTS = 6000, STEPS = 60000, MAX_HEAPS = 256 };
enum { RUNTIME_HEAP, PROCESS_HEAP, OWN_HEAP, KINDS };

typedef struct {
    void *block;
    size_t size;
} slot;

static slot slots[THREADS][SLOTS]; /* a slot's place gives its kind */
static HANDLE heaps[KINDS];

static void resize(slot *s, int kind, size_t size)
{
    HANDLE heap = heaps[kind];
    if (!size && heap)
        HeapFree(heap, 0, s->block);
    else if (!size)
        free(s->block);
    s->block = !size      ? NULL
               : !heap    ? realloc(s->block, size)
               : s->block ? HeapReAlloc(heap, 0, s->block, size)
                          : HeapAlloc(heap, 0, size);
    s->size = s->block ? size : 0;
}

/* Sizes of every class: those that a heap packs, and those that it maps by themselves. */
static DWORD WINAPI churn(void *own_slots)
{
    uint64_t state = (uintptr_t)own_slots ^ GetCurrentThreadId();
    for (int i = 0; i < STEPS; i++) {
        state = state * 6364136223846793005u + 1;
        size_t place = (state >> 40) % SLOTS, draw = state >> 20 & 0xfffff;
        size_t size = draw % 4 == 0 ? 0 : 1 + draw / 4 % (draw % 4 == 1 ? 24 : 2000);
        resize((slot *)own_slots + place, place % KINDS, i % 5000 ? size : 1 << 20);
    }
    return 0;
}

static void replace_own_heap(void)
{
    if (heaps[OWN_HEAP])
        HeapDestroy(heaps[OWN_HEAP]);
    heaps[OWN_HEAP] = HeapCreate(0, 0, 0);
    for (int thread = 0; thread < THREADS; thread++)
        for (int place = OWN_HEAP; place < SLOTS; place += KINDS)
            slots[thread][place] = (slot){ 0 };
}

/* Each thread frees what another took the time before. */
static void work(void)
{
    static int turn;
    HANDLE threads[THREADS];
    turn++;
    replace_own_heap();
    for (int i = 0; i < THREADS; i++)
        threads[i] = CreateThread(NULL, 0, churn, slots[(i + turn) % THREADS], 0, NULL);
    WaitForMultipleObjects(THREADS, threads, TRUE, INFINITE);
    for (int i = 0; i < THREADS; i++)
        CloseHandle(threads[i]);
}

static int64_t counted_bytes(void)
{
    int64_t bytes = 0;
    for (int thread = 0; thread < THREADS; thread++)
        for (int place = 0; place < SLOTS; place++)
            bytes += (int64_t)slots[thread][place].size;
    return bytes;
}

static int64_t walked_bytes(void)
{
    HANDLE all[MAX_HEAPS];
    int64_t bytes = 0;
    DWORD count = GetProcessHeaps(MAX_HEAPS, all);
    for (DWORD i = 0; i < count && count <= MAX_HEAPS; i++) {
        HeapLock(all[i]);
        for (PROCESS_HEAP_ENTRY entry = { 0 }; HeapWalk(all[i], &entry);)
            bytes += entry.wFlags & PROCESS_HEAP_ENTRY_BUSY ? entry.cbData : 0;
        HeapUnlock(all[i]);
    }
    return bytes;
}

int main(void)
{
    heaps[PROCESS_HEAP] = GetProcessHeap();
    char line[64];
    for (int cycle = 0; fgets(line, sizeof line, stdin); cycle++) {
        if (cycle) /* the first is the baseline */
            work();
        plateau_gauge("counted", counted_bytes());
        plateau_gauge("HeapWalk", walked_bytes());
        puts("done");
        fflush(stdout);
    }
    return 0;
}
