/* Names from symbol tables and PDB files. Types are not read, so no member is named. */
#include "probes/holders/marker/names.h"

#include <ctype.h>

#include "probes/heap/catalog.h"
#include "probes/holders/windows/marker/process_image.h"
#include "probes/symbols/reader/demangle.h"
#include "probes/symbols/windows/reader/debug_files.h"
#include "probes/symbols/windows/reader/pdb.h"
#include "store/base/text.h"

#include <psapi.h>

enum { LONGEST_PATH = 32768, TABLE_HEADER_BYTES = 16 };

typedef struct {
    const catalog_module *file;
    uint64_t start, end; /* 0 if it is not loaded */
    bool is_read;
    HANDLE pdb;
    pe_symbols symbols; /* where there is no PDB file */
} module;

struct names {
    catalog known;
    PL_LIST(module) modules;
};

/* The latest, if its file was replaced meanwhile. */
static module *module_named(const names *n, const char *path)
{
    for (size_t i = n->modules.count; path && i--;)
        if (!strcasecmp(n->modules.items[i].file->path, path))
            return &n->modules.items[i];
    return NULL;
}

static void locate_modules(names *n, HANDLE process)
{
    PL_AUTO HMODULE *loaded = pl_alloc(WIRE_MAX_MODULES, sizeof *loaded);
    PL_AUTO wchar_t *wide = pl_alloc(LONGEST_PATH, sizeof *wide);
    DWORD bytes = 0;
    EnumProcessModules(process, loaded, WIRE_MAX_MODULES * sizeof *loaded, &bytes);
    for (size_t i = 0; i < PL_MIN(bytes / sizeof *loaded, WIRE_MAX_MODULES); i++) {
        PL_AUTO char *path =
            GetModuleFileNameExW(process, loaded[i], wide, LONGEST_PATH) ? win32_path(wide) : NULL;
        module *m = module_named(n, path);
        MODULEINFO place;
        if (m && GetModuleInformation(process, loaded[i], &place, sizeof place)) {
            m->start = (uintptr_t)place.lpBaseOfDll;
            m->end = m->start + place.SizeOfImage;
        }
    }
}

names *names_open(const image *copy)
{
    names *n = PL_NEW(names);
    const probed_process *probed = copy->system->probed;
    probed_process own = { .segment = probed->segment, .header = probed->header };
    catalog_open(&n->known);
    for (uint32_t i = 0; i < PL_MIN(own.header->modules.count, WIRE_MAX_MODULES); i++)
        catalog_module_number(&n->known, &own, i);
    PL_EACH (file, n->known.modules)
        PL_PUSH(n->modules, (module){ .file = file });
    locate_modules(n, copy->system->process);
    return n;
}

static module *module_at(const names *n, uint64_t address)
{
    PL_EACH (m, n->modules)
        if (address >= m->start && address < m->end)
            return m;
    return NULL;
}

static void read_module(module *m)
{
    const char *id = m->file->build_id;
    module_files files =
        module_files_find(&(wanted_module){ m->file->path, id ? id : "", (char *[]){ NULL } });
    m->pdb = files.pdb ? pdb_open(files.pdb, &files.module) : NULL;
    if (!m->pdb)
        m->symbols = pe_file_symbols(files.dwarf.path ? &files.dwarf : &files.module);
    m->is_read = true;
}

/* As it is written in the source, or NULL. */
static char *symbol_at(module *m, uint64_t offset, uint64_t *start)
{
    if (!m->is_read)
        read_module(m);
    if (m->pdb)
        return pdb_symbol_at(m->pdb, offset, start);
    const pe_symbol *symbol = m->symbols.items;
    for (size_t count = m->symbols.count; count > 1; count -= count / 2)
        symbol += symbol[count / 2].start <= offset ? count / 2 : 0;
    if (!symbol || !symbol->name || offset < symbol->start || offset >= symbol->section_end)
        return NULL;
    *start = symbol->start;
    return demangle(symbol->name);
}

static named_root name_static(module *m, uint64_t address)
{
    uint64_t start = 0;
    char *name = symbol_at(m, address - m->start, &start), *dot = name ? strrchr(name, '.') : NULL;
    if (dot && isdigit((unsigned char)dot[1])) /* a C function's static variable: ring.0 */
        *dot = '\0';
    return (named_root){ .kind = NAMED_SYMBOL,
                         .text = name ? name : pl_strdup(pl_file_name(m->file->path)),
                         .start = m->start + (name ? start : 0) };
}

named_root names_root(names *n, const image_root *root, uint64_t address)
{
    static const char *const places[] = {
        [ROOT_STATIC] = "static data",          [ROOT_THREAD_LOCAL] = "thread-local storage",
        [ROOT_STACK] = "the stack of a thread", [ROOT_REGISTERS] = "the stack of a thread",
        [ROOT_MAPPING] = "mapped memory",       [ROOT_KERNEL] = "the process environment block",
    };
    module *m = module_at(n, address);
    return m ? name_static(m, address)
             : (named_root){ .kind = NAMED_PLACE, .text = pl_strdup(places[root->kind]) };
}

/* GCC's symbol for a virtual table includes its header, and Microsoft's does not. */
char *names_class_of(names *n, uint64_t first_word, debug_type *type)
{
    static const char PREFIX[] = "vtable for ";
    (void)type;
    module *m = first_word % IMAGE_WORD ? NULL : module_at(n, first_word);
    uint64_t start = 0;
    PL_AUTO char *symbol = m ? symbol_at(m, first_word - m->start, &start) : NULL;
    PL_AUTO char *table = symbol && is_mangled(symbol) ? demangle(symbol) : pl_strdup(symbol);
    if (!m || !table)
        return NULL;
    uint64_t within = first_word - m->start - start;
    const char *end = strstr(table, "::`vftable'");
    if (end && !within)
        return pl_format("%.*s", (int)(end - table), table);
    return within == TABLE_HEADER_BYTES && pl_starts_with(table, PREFIX)
               ? pl_strdup(table + strlen(PREFIX))
               : NULL;
}

char *names_function_at(names *n, return_address frame)
{
    module *m = module_named(n, frame.module);
    return m ? symbol_at(m, frame.offset - 1, &(uint64_t){ 0 }) : NULL;
}

debug_type names_allocated_at(names *n, return_address frame)
{
    (void)n, (void)frame;
    return (debug_type){ 0 };
}

named_word names_word_in(debug_type type, uint64_t offset)
{
    (void)type, (void)offset;
    return (named_word){ 0 };
}

char *names_type(debug_type type)
{
    (void)type;
    return NULL;
}

uint64_t names_type_size(debug_type type)
{
    (void)type;
    return 0;
}

bool names_type_is_library(debug_type type)
{
    (void)type;
    return false;
}
