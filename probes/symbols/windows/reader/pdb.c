#include "probes/symbols/windows/reader/pdb.h"

#include <dbghelp.h>
#include <string.h>

#include "store/base/os/files.h"

#define LOAD_ADDRESS 0x10000000u
#define LARGEST_IMAGE 0x7fff0000u
enum { INFO_STREAM = 1, DEBUG_INFO_STREAM = 3, MAX_NAME = 2000 };

/* Since Windows 8, and missing from MinGW's header. */
DWORD WINAPI SymAddrIncludeInlineTrace(HANDLE process, DWORD64 address);
BOOL WINAPI SymQueryInlineTrace(HANDLE process, DWORD64 start, DWORD start_context,
                                DWORD64 start_return, DWORD64 address, DWORD *context,
                                DWORD *frame);
BOOL WINAPI SymFromInlineContextW(HANDLE process, DWORD64 address, ULONG context,
                                  DWORD64 *displacement, SYMBOL_INFOW *symbol);
BOOL WINAPI SymGetLineFromInlineContextW(HANDLE process, DWORD64 address, ULONG context,
                                         DWORD64 module, DWORD *displacement,
                                         IMAGEHLP_LINEW64 *line);

/* A PDB file is a set of streams, each scattered over blocks. The directory is such a stream too:
 * the number of streams, their sizes, and then the numbers of each one's blocks. */
typedef struct {
    char magic[32];
    uint32_t block_size, free_map, blocks, directory_size, unused, directory_map;
} superblock;

static uint32_t word_in(const mapped_file *file, uint32_t block, uint64_t index)
{
    const superblock *top = (const superblock *)file->bytes;
    const uint32_t *word = mapped_file_at(file, (uint64_t)block * top->block_size + 4 * index, 4);
    return word ? *word : 0;
}

static uint32_t directory_word(const mapped_file *file, uint64_t index)
{
    const superblock *top = (const superblock *)file->bytes;
    uint32_t words = top->block_size / 4;
    return word_in(file, word_in(file, top->directory_map, index / words), index % words);
}

static const uint32_t *stream_start(const mapped_file *file, uint32_t stream, uint32_t size)
{
    uint64_t block_size = ((const superblock *)file->bytes)->block_size;
    uint64_t index = 1ull + directory_word(file, 0);
    for (uint32_t i = 0; i < stream; i++) {
        uint32_t bytes = directory_word(file, 1 + i);
        index += bytes == UINT32_MAX ? 0 : (bytes + block_size - 1) / block_size;
    }
    return directory_word(file, 1 + stream) >= size
               ? mapped_file_at(file, directory_word(file, index) * block_size, size)
               : NULL;
}

/* The age that counts is the debug information's: tools that annotate a PDB raise the other. */
bool pdb_read_id(const char *path, uint8_t *id)
{
    static const char magic[] = "Microsoft C/C++ MSF 7.00\r\n";
    mapped_file file = mapped_file_open(path);
    const superblock *top = mapped_file_at(&file, 0, sizeof *top);
    bool valid = top && !memcmp(top->magic, magic, strlen(magic)) && top->block_size >= 4;
    const uint32_t *info = valid ? stream_start(&file, INFO_STREAM, 12 + sizeof(GUID)) : NULL;
    const uint32_t *debug = valid ? stream_start(&file, DEBUG_INFO_STREAM, 12) : NULL;
    if (info && debug)
        wire_guid_id(*(const GUID *)(info + 3), debug[2], id);
    mapped_file_close(&file);
    return info && debug;
}

/* context is 0 for the function itself. */
static char *read_symbol(HANDLE session, DWORD64 address, DWORD context, DWORD64 *offset)
{
    struct {
        SYMBOL_INFOW info;
        wchar_t rest[MAX_NAME];
    } symbol = { .info = { .SizeOfStruct = sizeof symbol.info, .MaxNameLen = MAX_NAME } };
    bool found = context ? SymFromInlineContextW(session, address, context, offset, &symbol.info)
                         : SymFromAddrW(session, address, offset, &symbol.info) &&
                               (!symbol.info.Size || *offset < symbol.info.Size);
    return found ? win32_text(symbol.info.Name) : NULL;
}

char *pdb_symbol_at(HANDLE session, uint64_t offset, uint64_t *start)
{
    DWORD64 within = 0;
    char *name = read_symbol(session, LOAD_ADDRESS + offset, 0, &within);
    *start = offset - within;
    return name;
}

static bool read_scope(HANDLE session, DWORD64 address, DWORD context, scope *found)
{
    *found = (scope){ .name = read_symbol(session, address, context, &(DWORD64){ 0 }) };
    if (!found->name)
        return false;
    IMAGEHLP_LINEW64 line = { .SizeOfStruct = sizeof line };
    if (context ? SymGetLineFromInlineContextW(session, address, context, 0, &(DWORD){ 0 }, &line)
                : SymGetLineFromAddrW64(session, address, &(DWORD){ 0 }, &line)) {
        found->file = win32_path(line.FileName);
        found->line = (int)line.LineNumber;
    }
    return true;
}

/* A library that was built without debug information has only public symbols, which have no size.
 */
static void look_up_public(HANDLE session, const pe_file *module, lookup *l)
{
    const RUNTIME_FUNCTION *function = pe_file_function_at(module, (DWORD)l->address);
    uint64_t start;
    char *name = function ? pdb_symbol_at(session, function->BeginAddress, &start) : NULL;
    if (name && start == function->BeginAddress)
        l->symbol = name;
    else
        free(name);
}

static void look_up(HANDLE session, const pe_file *module, lookup *l)
{
    DWORD64 address = LOAD_ADDRESS + l->address;
    if (!l->symbol)
        look_up_public(session, module, l);
    scope found;
    if (!read_scope(session, address, 0, &found))
        return;
    PL_PUSH(l->scopes, found);
    DWORD inlined = SymAddrIncludeInlineTrace(session, address), innermost, frame;
    if (inlined && SymQueryInlineTrace(session, address, 0, address, address, &innermost, &frame))
        while (inlined--)
            if (read_scope(session, address, innermost + inlined, &found))
                PL_PUSH(l->scopes, found);
}

static wchar_t *native_path(const char *path)
{
    wchar_t *wide = win32_wide(path);
    for (wchar_t *at = wide; (at = wcschr(at, '/'));)
        *at = '\\';
    return wide;
}

/* dbghelp is shown one folder, so it asks no symbol server. */
HANDLE pdb_open(const char *path, const pe_file *module)
{
    static uintptr_t sessions;
    HANDLE session = (HANDLE)(LARGEST_IMAGE + 4 * ++sessions); /* any number that is no process */
    char *folder = os_parent_folder(path);
    wchar_t *search_path = native_path(folder),
            *file = native_path(module->path ? module->path : path);
    SymSetOptions(SYMOPT_LOAD_LINES | SYMOPT_UNDNAME | SYMOPT_EXACT_SYMBOLS | SYMOPT_NO_PROMPTS |
                  SYMOPT_IGNORE_NT_SYMPATH | SYMOPT_IGNORE_CVREC | SYMOPT_FAIL_CRITICAL_ERRORS);
    IMAGEHLP_MODULEW64 loaded = { .SizeOfStruct = sizeof loaded };
    bool read = SymInitializeW(session, search_path, FALSE) &&
                SymLoadModuleExW(session, NULL, file, NULL, LOAD_ADDRESS,
                                 module->path ? 0 : LARGEST_IMAGE, NULL, 0) &&
                SymGetModuleInfoW64(session, LOAD_ADDRESS, &loaded) && loaded.SymType == SymPdb;
    free(file);
    free(search_path);
    free(folder);
    return read ? session : NULL;
}

bool pdb_lookup_scopes(const char *path, const pe_file *module, lookups *list)
{
    HANDLE session = pdb_open(path, module);
    for (size_t i = 0; session && i < list->count; i++)
        look_up(session, module, &list->items[i]);
    return session;
}
