/* Part of the probe too, so it uses ntdll and kernel32 alone. */
#include "probes/wire/windows/injection.h"

#include <stddef.h>
#include <string.h>
#include <winternl.h>

#define GRANULE 0x10000
#define FARTHEST 0x7ff00000 /* an address within a table is 32 bits from the image's base */
#define PEB_IMAGE_BASE 0x10
enum { MAX_IMPORTS = 4096 };

NTSTATUS NTAPI NtOpenProcessToken(HANDLE process, ACCESS_MASK access, HANDLE *token);
NTSTATUS NTAPI NtQueryInformationToken(HANDLE token, TOKEN_INFORMATION_CLASS kind, void *answer,
                                       ULONG size, ULONG *used);
BOOLEAN NTAPI RtlEqualSid(PSID a, PSID b);

typedef struct {
    HANDLE process;
    char *base, *headers_at;
    IMAGE_NT_HEADERS64 headers;
} program;

static bool peek(const program *p, const char *address, void *into, size_t size)
{
    return ReadProcessMemory(p->process, address, into, size, NULL);
}

static bool poke(const program *p, char *address, const void *bytes, size_t size)
{
    return WriteProcessMemory(p->process, address, bytes, size, NULL);
}

static bool read_program(HANDLE process, program *p)
{
    p->process = process;
    PROCESS_BASIC_INFORMATION basics;
    IMAGE_DOS_HEADER stub;
    if (NtQueryInformationProcess(process, ProcessBasicInformation, &basics, sizeof basics, NULL) <
            0 ||
        !peek(p, (char *)basics.PebBaseAddress + PEB_IMAGE_BASE, &p->base, sizeof p->base) ||
        !peek(p, p->base, &stub, sizeof stub))
        return false;
    p->headers_at = p->base + stub.e_lfanew;
    return peek(p, p->headers_at, &p->headers, sizeof p->headers) &&
           p->headers.Signature == IMAGE_NT_SIGNATURE;
}

typedef union {
    SID_AND_ATTRIBUTES who;
    DWORD number;
    char room[256];
} token_fact;

static NTSTATUS ask_token(HANDLE process, TOKEN_INFORMATION_CLASS kind, token_fact *fact)
{
    HANDLE token;
    *fact = (token_fact){ 0 };
    NTSTATUS status = NtOpenProcessToken(process, TOKEN_QUERY, &token);
    if (status >= 0) {
        ULONG size = kind == TokenIsAppContainer ? sizeof fact->number : sizeof *fact;
        status = NtQueryInformationToken(token, kind, fact, size, &size);
        NtClose(token);
    }
    return status;
}

static bool is_confined(HANDLE process)
{
    const NTSTATUS too_small = (NTSTATUS)0xC0000023;
    token_fact ours, theirs;
    if (ask_token(GetCurrentProcess(), TokenUser, &ours) < 0 ||
        ask_token(process, TokenUser, &theirs) < 0 || !RtlEqualSid(ours.who.Sid, theirs.who.Sid) ||
        ask_token(process, TokenRestrictedSids, &theirs) == too_small || theirs.number)
        return true;
    ask_token(process, TokenIsAppContainer, &theirs);
    return theirs.number ||
           (ask_token(process, TokenIntegrityLevel, &theirs) >= 0 &&
            ((SID *)theirs.who.Sid)->SubAuthority[0] < SECURITY_MANDATORY_MEDIUM_RID);
}

static DWORD policy_of(HANDLE process, PROCESS_MITIGATION_POLICY kind)
{
    DWORD flags = 0;
    return GetProcessMitigationPolicy(process, kind, &flags, sizeof flags) ? flags : 0;
}

static wire_obstacle obstacle_in(const program *p)
{
    enum { PROHIBITED = 1, MICROSOFT_OR_STORE_ONLY = 3 };
    const IMAGE_OPTIONAL_HEADER64 *options = &p->headers.OptionalHeader;
    if (p->headers.FileHeader.Machine != IMAGE_FILE_MACHINE_AMD64 ||
        options->Magic != IMAGE_NT_OPTIONAL_HDR64_MAGIC ||
        options->NumberOfRvaAndSizes < IMAGE_NUMBEROF_DIRECTORY_ENTRIES)
        return WIRE_NOT_X64;
    DWORD managed = options->DataDirectory[IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].VirtualAddress;
    IMAGE_COR20_HEADER runtime;
    if (managed && (!peek(p, p->base + managed, &runtime, sizeof runtime) ||
                    runtime.Flags & COMIMAGE_FLAGS_ILONLY))
        return WIRE_MANAGED;
    if (policy_of(p->process, ProcessDynamicCodePolicy) & PROHIBITED)
        return WIRE_NO_DYNAMIC_CODE;
    if (policy_of(p->process, ProcessSignaturePolicy) & MICROSOFT_OR_STORE_ONLY)
        return WIRE_SIGNED_CODE_ONLY;
    return is_confined(p->process) ? WIRE_CONFINED : WIRE_NO_OBSTACLE;
}

wire_obstacle wire_obstacle_in(HANDLE process)
{
    program p;
    return read_program(process, &p) ? obstacle_in(&p) : WIRE_UNREADABLE;
}

static char *allocate_above(const program *p, size_t size)
{
    MEMORY_BASIC_INFORMATION region;
    for (char *at = p->base + p->headers.OptionalHeader.SizeOfImage;
         at - p->base < FARTHEST && VirtualQueryEx(p->process, at, &region, sizeof region);
         at = (char *)region.BaseAddress + region.RegionSize) {
        char *made = region.State == MEM_FREE
                         ? VirtualAllocEx(p->process, at + -(uintptr_t)at % GRANULE, size,
                                          MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)
                         : NULL;
        if (made)
            return made;
    }
    return NULL;
}

/* Its size in the directory is not always right. Returns -1 if the table cannot be read. With a
 * destination, copies the entries there. */
static int count_imports(const program *p, char *copy)
{
    DWORD table =
        p->headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    IMAGE_IMPORT_DESCRIPTOR entry;
    for (int count = 0; count < MAX_IMPORTS; count++) {
        if (table && !peek(p, p->base + table + count * sizeof entry, &entry, sizeof entry))
            break;
        if (!table || !entry.Name || !entry.FirstThunk)
            return count;
        if (copy && !poke(p, copy + count * sizeof entry, &entry, sizeof entry))
            break;
    }
    return -1;
}

/* Without this entry the loader makes the section of the imports writable, and that has moved. */
static bool name_address_table(const program *p, IMAGE_DATA_DIRECTORY *directory)
{
    DWORD imports = directory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    const char *at = p->headers_at + offsetof(IMAGE_NT_HEADERS64, OptionalHeader) +
                     p->headers.FileHeader.SizeOfOptionalHeader;
    IMAGE_DATA_DIRECTORY *table = &directory[IMAGE_DIRECTORY_ENTRY_IAT];
    IMAGE_SECTION_HEADER section;
    for (int i = 0; !table->VirtualAddress && i < p->headers.FileHeader.NumberOfSections; i++) {
        if (!peek(p, at + i * sizeof section, &section, sizeof section))
            return false;
        if (imports - section.VirtualAddress < section.SizeOfRawData)
            *table = (IMAGE_DATA_DIRECTORY){ section.VirtualAddress, section.SizeOfRawData };
    }
    return true;
}

/* The one write that changes what the process will do. */
static bool redirect_imports(program *p, IMAGE_DATA_DIRECTORY imports)
{
    IMAGE_DATA_DIRECTORY *directory = p->headers.OptionalHeader.DataDirectory;
    DWORD protection;
    if (!name_address_table(p, directory) ||
        !VirtualProtectEx(p->process, p->headers_at, sizeof p->headers, PAGE_READWRITE,
                          &protection))
        return false;
    directory[IMAGE_DIRECTORY_ENTRY_IMPORT] = imports;
    directory[IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT] = (IMAGE_DATA_DIRECTORY){ 0 };
    bool written = poke(p, p->headers_at, &p->headers, sizeof p->headers);
    VirtualProtectEx(p->process, p->headers_at, sizeof p->headers, protection, &protection);
    return written;
}

bool wire_inject(HANDLE process, const wire_settings *settings)
{
    program p;
    if (!read_program(process, &p) || obstacle_in(&p) ||
        GetFileAttributesA(settings->library) == INVALID_FILE_ATTRIBUTES)
        return false;
    int count = count_imports(&p, NULL);
    DWORD table_size = (count + 2) * sizeof(IMAGE_IMPORT_DESCRIPTOR);
    char *place = count >= 0 ? allocate_above(&p, sizeof(wire_injection) + table_size) : NULL;
    if (!place)
        return false;
    DWORD start = (DWORD)(place - p.base);
    wire_injection record = { WIRE_INJECTION_MAGIC, *settings,
                              .lookups = { IMAGE_ORDINAL_FLAG64 | 1 },
                              .addresses = { IMAGE_ORDINAL_FLAG64 | 1 } };
    memcpy(record.original, p.headers.OptionalHeader.DataDirectory, sizeof record.original);
    IMAGE_IMPORT_DESCRIPTOR first = {
        .OriginalFirstThunk = start + offsetof(wire_injection, lookups),
        .Name = start + offsetof(wire_injection, settings.library),
        .FirstThunk = start + offsetof(wire_injection, addresses),
    };
    return poke(&p, place, &record, sizeof record) &&
           poke(&p, place + sizeof record, &first, sizeof first) &&
           count_imports(&p, place + sizeof record + sizeof first) == count &&
           redirect_imports(&p, (IMAGE_DATA_DIRECTORY){ start + sizeof record, table_size });
}
