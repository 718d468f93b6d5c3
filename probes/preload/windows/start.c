/* The probe's entry point. It runs under the loader's lock, before the program's own DLLs start, so
 * it loads nothing and waits for nobody. */
#include "probes/preload/windows/start.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "probes/preload/blocks.h"
#include "probes/preload/stacks.h"
#include "probes/preload/windows/nt.h"

wire_settings probe_settings;

/* Without a C runtime: the shared code keeps errno, and aborts over a budget if asked to. */
int *_errno(void)
{
    static int unused;
    return &unused;
}

void abort(void)
{
    for (;;)
        RaiseException(STATUS_FATAL_APP_EXIT, EXCEPTION_NONCONTINUABLE, 0, NULL);
}

void *nt_function(const char *name)
{
    return (void *)GetProcAddress(GetModuleHandleW(L"ntdll.dll"), name);
}

/* Also leaves the program's headers as they were in its file. False if the DLL came in otherwise.
 */
static bool take_settings(void)
{
    char *base = (char *)GetModuleHandleW(NULL);
    IMAGE_OPTIONAL_HEADER64 *options =
        &((IMAGE_NT_HEADERS64 *)(base + ((IMAGE_DOS_HEADER *)base)->e_lfanew))->OptionalHeader;
    DWORD imports = options->DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress, protection;
    const wire_injection *record = (const wire_injection *)(base + imports) - 1;
    if (imports < options->SizeOfImage || record->magic != WIRE_INJECTION_MAGIC)
        return false;
    probe_settings = record->settings;
    if (VirtualProtect(options, sizeof *options, PAGE_READWRITE, &protection)) {
        memcpy(options->DataDirectory, record->original, sizeof record->original);
        VirtualProtect(options, sizeof *options, protection, &protection);
    }
    return true;
}

static void start(void)
{
    static const hook *const hooks[] = { heap_hooks, memory_hooks, handle_hooks, process_hooks,
                                         NULL };
    if (!take_settings() || !threads_start() || !segment_create())
        return;
    probe_header->version = WIRE_VERSION;
    probe_header->flags = probe_settings.flags | WIRE_SYSTEM_HEAPS;
    probe_header->secret = probe_settings.secret;
    probe_header->doorbell = probe_settings.doorbell;
    if (!stacks_start() || !blocks_start() || !doorbell_start() || !modules_start() ||
        !patch_all(hooks))
        return;
    process_hooks_start();
    crashes_start();
    heaps_note_early_blocks();
    threads_begin_recording();
    probe_header->magic = WIRE_MAGIC;
}

BOOL WINAPI probe_main(HINSTANCE self, DWORD reason, void *reserved)
{
    (void)reserved;
    if (reason == DLL_PROCESS_ATTACH) {
        DWORD error = GetLastError();
        DisableThreadLibraryCalls(self);
        start();
        SetLastError(error);
    }
    return TRUE;
}
