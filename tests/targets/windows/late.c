/* A plug-in that finds HeapAlloc as it runs, where no patched import table would see it. */
#include "puppet.h"

static HANDLE heap;

__declspec(dllexport) KEEP void late_decode_frame(long bytes)
{
    void *(WINAPI * allocate)(HANDLE, DWORD, SIZE_T) =
        (void *)GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "HeapAlloc");
    kept = memset(allocate(heap, 0, bytes), 1, bytes);
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved)
{
    (void)self, (void)reserved;
    if (reason == DLL_PROCESS_ATTACH)
        heap = HeapCreate(0, 0, 0);
    else if (reason == DLL_PROCESS_DETACH)
        HeapDestroy(heap);
    return TRUE;
}
