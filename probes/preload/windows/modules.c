/* The loader's own look-ups take locks that a caller of a hook may hold. So the probe keeps a list
 * of its own, from the loader's notices. */
#include "probes/preload/modules.h"

#include <string.h>

#include "probes/preload/lock.h"
#include "probes/preload/segment.h"
#include "probes/preload/stacks.h"
#include "probes/preload/windows/nt.h"
#include "probes/preload/windows/start.h"
#include "probes/wire/windows/module_id.h"

enum { LOADED = 1, UNLOADED = 2 };

typedef struct {
    ULONG flags;
    const UNICODE_STRING *path, *name;
    char *base;
    ULONG size;
} loader_notice;

typedef struct {
    _Atomic enum { VACANT, PRESENT, GONE } state;
    uintptr_t start, end;
    uint32_t number;
} loaded_module;

static loaded_module loaded[WIRE_MAX_MODULES];
static _Atomic size_t loaded_count;
static char path[8192]; /* not on the stack, which may be a fiber's */

NTSTATUS NTAPI RtlUnicodeToUTF8N(char *text, ULONG size, ULONG *used, const WCHAR *wide,
                                 ULONG wide_size);

static const IMAGE_NT_HEADERS64 *headers_of(const char *base)
{
    return (const IMAGE_NT_HEADERS64 *)(base + ((const IMAGE_DOS_HEADER *)base)->e_lfanew);
}

static const wire_codeview *codeview_of(const char *base)
{
    const IMAGE_OPTIONAL_HEADER64 *options = &headers_of(base)->OptionalHeader;
    IMAGE_DATA_DIRECTORY place = options->DataDirectory[IMAGE_DIRECTORY_ENTRY_DEBUG];
    if (options->Magic != IMAGE_NT_OPTIONAL_HDR64_MAGIC ||
        (uint64_t)place.VirtualAddress + place.Size > options->SizeOfImage)
        return NULL;
    const IMAGE_DEBUG_DIRECTORY *entries = (const void *)(base + place.VirtualAddress);
    for (size_t i = 0; place.VirtualAddress && i < place.Size / sizeof *entries; i++) {
        const wire_codeview *record = (const void *)(base + entries[i].AddressOfRawData);
        if (entries[i].Type == IMAGE_DEBUG_TYPE_CODEVIEW &&
            entries[i].AddressOfRawData + sizeof *record <= options->SizeOfImage &&
            record->signature == WIRE_CODEVIEW_SIGNATURE)
            return record;
    }
    return NULL;
}

static uint32_t take_path(const UNICODE_STRING *wide)
{
    ULONG size = 0;
    RtlUnicodeToUTF8N(path, sizeof path, &size, wide->Buffer, wide->Length);
    for (ULONG i = 0; i < size; i++)
        if (path[i] == '\\')
            path[i] = '/';
    return size;
}

static bool describe(const char *base, const UNICODE_STRING *wide_path, uint32_t *number)
{
    wire_module module = { .path_size = take_path(wide_path), .address = (uintptr_t)base };
    module.build_id_size = wire_module_id(headers_of(base), codeview_of(base), module.build_id);
    return segment_number_module(&module, path, number);
}

/* Needs the lock. */
static void add_module(const char *base, const UNICODE_STRING *wide_path)
{
    size_t at = 0;
    while (at < loaded_count && loaded[at].state != VACANT)
        at++;
    if (at == WIRE_MAX_MODULES || !describe(base, wide_path, &loaded[at].number)) {
        probe_flag(WIRE_LOST_STACKS);
        return;
    }
    loaded[at].start = (uintptr_t)base;
    loaded[at].end = (uintptr_t)base + headers_of(base)->OptionalHeader.SizeOfImage;
    loaded[at].state = PRESENT;
    loaded_count += at == loaded_count;
}

static void NTAPI on_notice(ULONG reason, const loader_notice *notice, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < loaded_count; i++)
        if (loaded[i].state == PRESENT && loaded[i].start == (uintptr_t)notice->base)
            loaded[i].state = GONE;
    probe_thread *thread = probe_enter();
    if (!thread)
        return;
    stacks_forget_unloaded_code();
    if (reason == LOADED && lock_take()) {
        add_module(notice->base, notice->path);
        lock_release();
    }
    probe_leave(thread);
}

bool modules_start(void)
{
    LIST_ENTRY *head =
        &((TEB *)nt_thread_block())->ProcessEnvironmentBlock->Ldr->InMemoryOrderModuleList;
    for (LIST_ENTRY *link = head->Flink; link != head; link = link->Flink) {
        const LDR_DATA_TABLE_ENTRY *entry =
            CONTAINING_RECORD(link, LDR_DATA_TABLE_ENTRY, InMemoryOrderLinks);
        add_module(entry->DllBase, &entry->FullDllName);
    }
    NTSTATUS(NTAPI * subscribe)
    (ULONG, __typeof__(on_notice) *, void *, void **) = nt_function("LdrRegisterDllNotification");
    return subscribe && subscribe(0, on_notice, NULL, &(void *){ NULL }) >= 0;
}

bool modules_locate(uintptr_t address, loaded_object *object)
{
    for (const loaded_module *module = loaded; module < loaded + loaded_count; module++) {
        if (module->state == PRESENT && address >= module->start && address < module->end) {
            *object = (loaded_object){ module->start, module->end, module->start,
                                       (const void *)module->start, module };
            return true;
        }
    }
    return false;
}

bool modules_number(const loaded_object *object, uint32_t *number)
{
    *number = ((const loaded_module *)object->handle)->number;
    return true;
}

bool modules_next_unloaded(uintptr_t *start, uintptr_t *end)
{
    for (loaded_module *module = loaded; module < loaded + loaded_count; module++) {
        if (module->state == GONE) {
            *start = module->start;
            *end = module->end;
            module->state = VACANT;
            return true;
        }
    }
    return false;
}
