/* Stands in for middleware that makes a heap of its own, before main. */
#include "puppet.h"

static HANDLE heap;

INLINE void *new_branch(void)
{
    return memset(HeapAlloc(heap, 0, 5000), 1, 5000);
}

KEEP void *middleware_make_tree(void)
{
    return kept = new_branch();
}

KEEP void middleware_release_tree(void *tree)
{
    HeapFree(heap, 0, tree);
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved)
{
    (void)self, (void)reserved;
    if (reason == DLL_PROCESS_ATTACH) {
        heap = HeapCreate(0, 0, 0);
        kept = HeapAlloc(heap, 0, 77777);
    }
    return TRUE;
}
