#include "probes/symbols/windows/reader/pe_file.h"

#include <limits.h>
#include <string.h>

#include "store/base/text.h"

static const IMAGE_SECTION_HEADER *section_at(const pe_file *pe, size_t index)
{
    const char *first = (const char *)IMAGE_FIRST_SECTION(pe->headers);
    size_t size = sizeof(IMAGE_SECTION_HEADER);
    return index < pe->headers->FileHeader.NumberOfSections
               ? mapped_file_at(&pe->file, first - pe->file.bytes + index * size, size)
               : NULL;
}

static const void *at_address(const pe_file *pe, uint64_t address, uint64_t size)
{
    const IMAGE_SECTION_HEADER *section;
    for (size_t i = 0; (section = section_at(pe, i)); i++)
        if (address >= section->VirtualAddress &&
            address - section->VirtualAddress + size <= section->SizeOfRawData)
            return mapped_file_at(
                &pe->file, section->PointerToRawData + address - section->VirtualAddress, size);
    return NULL;
}

static const void *directory(const pe_file *pe, int kind, size_t item_size, size_t *count)
{
    IMAGE_DATA_DIRECTORY place = pe->headers->OptionalHeader.DataDirectory[kind];
    const void *items = at_address(pe, place.VirtualAddress, place.Size);
    *count = items ? place.Size / item_size : 0;
    return items;
}

static const char *text_at(const pe_file *pe, const char *text)
{
    return text && memchr(text, '\0', pe->file.bytes + pe->file.size - text) ? text : NULL;
}

/* Long names of sections and symbols follow the symbol table. */
static const char *long_name(const pe_file *pe, uint64_t offset)
{
    const IMAGE_FILE_HEADER *header = &pe->headers->FileHeader;
    offset +=
        header->PointerToSymbolTable + (uint64_t)header->NumberOfSymbols * IMAGE_SIZEOF_SYMBOL;
    return text_at(pe, mapped_file_at(&pe->file, offset, 1));
}

static bool has_dwarf(const pe_file *pe)
{
    const IMAGE_SECTION_HEADER *section;
    for (size_t i = 0; (section = section_at(pe, i)); i++) {
        const char *name = (const char *)section->Name;
        name = *name == '/' ? long_name(pe, strtoul(name + 1, NULL, 10)) : NULL;
        if (name && !strcmp(name, ".debug_info"))
            return true;
    }
    return false;
}

static const wire_codeview *find_record(const pe_file *pe)
{
    size_t count;
    const IMAGE_DEBUG_DIRECTORY *entries =
        directory(pe, IMAGE_DIRECTORY_ENTRY_DEBUG, sizeof *entries, &count);
    for (size_t i = 0; i < count; i++) {
        const wire_codeview *record = at_address(pe, entries[i].AddressOfRawData, sizeof *record);
        if (entries[i].Type == IMAGE_DEBUG_TYPE_CODEVIEW && record &&
            record->signature == WIRE_CODEVIEW_SIGNATURE && text_at(pe, record->pdb_path))
            return record;
    }
    return NULL;
}

bool pe_file_open(pe_file *pe, const char *path)
{
    *pe = (pe_file){ .file = mapped_file_open(path) };
    const IMAGE_DOS_HEADER *stub = mapped_file_at(&pe->file, 0, sizeof *stub);
    if (stub && stub->e_magic == IMAGE_DOS_SIGNATURE)
        pe->headers = mapped_file_at(&pe->file, (DWORD)stub->e_lfanew, sizeof *pe->headers);
    if (!pe->headers || pe->headers->Signature != IMAGE_NT_SIGNATURE ||
        pe->headers->OptionalHeader.Magic != IMAGE_NT_OPTIONAL_HDR64_MAGIC) {
        pe_file_close(pe);
        return false;
    }
    pe->path = pl_strdup(path);
    pe->record = find_record(pe);
    pe->has_dwarf = has_dwarf(pe);
    return true;
}

void pe_file_close(pe_file *pe)
{
    mapped_file_close(&pe->file);
    free(pe->path);
    *pe = (pe_file){ 0 };
}

static int by_range(const void *address, const void *function)
{
    DWORD at = *(const DWORD *)address;
    const RUNTIME_FUNCTION *range = function;
    return at < range->BeginAddress ? -1 : at >= range->EndAddress;
}

const RUNTIME_FUNCTION *pe_file_function_at(const pe_file *pe, DWORD address)
{
    size_t count;
    const RUNTIME_FUNCTION *all =
        pe->headers ? directory(pe, IMAGE_DIRECTORY_ENTRY_EXCEPTION, sizeof *all, &count) : NULL;
    return all ? bsearch(&address, all, count, sizeof *all, by_range) : NULL;
}

/* A symbol has no size, and the nearest one is often another function's. The unwind table tells
 * where each function that calls another ends. */
static void name_function(const pe_file *pe, DWORD address, const char *name, lookups *list)
{
    const RUNTIME_FUNCTION *found = pe_file_function_at(pe, address);
    if (!name || !found || found->BeginAddress != address)
        return;
    for (lookup *l = lookups_first_from(list, address);
         lookups_lies_before(list, l, found->EndAddress); l++)
        if (!l->symbol)
            l->symbol = pl_strdup(name);
}

static int by_start_and_name(const void *a, const void *b)
{
    const pe_symbol *x = a, *y = b;
    return x->start != y->start ? PL_ORDER(x->start, y->start) : PL_ORDER(!!x->name, !!y->name);
}

/* The linker's own marks, such as __bss_start__, stand where a variable may too. */
static char *name_of(const pe_file *pe, const IMAGE_SYMBOL *symbol)
{
    bool is_short = symbol->N.Name.Short;
    const char *text =
        is_short ? (const char *)symbol->N.ShortName : long_name(pe, symbol->N.Name.Long);
    char *name = text && *text != '.'
                     ? pl_format("%.*s", is_short ? IMAGE_SIZEOF_SHORT_NAME : INT_MAX, text)
                     : NULL;
    if (name && !ISFCN(symbol->Type) && pl_starts_with(name, "__") && pl_ends_with(name, "__"))
        pl_replace(&name, NULL);
    return name;
}

pe_symbols pe_file_symbols(const pe_file *pe)
{
    pe_symbols list = { 0 };
    const IMAGE_FILE_HEADER *header = pe->headers ? &pe->headers->FileHeader : NULL;
    const IMAGE_SYMBOL *symbols = header ? mapped_file_at(&pe->file, header->PointerToSymbolTable,
                                                          header->NumberOfSymbols * sizeof *symbols)
                                         : NULL;
    for (size_t i = 0; symbols && i < header->NumberOfSymbols;
         i += 1 + symbols[i].NumberOfAuxSymbols) {
        const IMAGE_SYMBOL *symbol = &symbols[i];
        const IMAGE_SECTION_HEADER *section = section_at(pe, symbol->SectionNumber - 1);
        if (section)
            PL_PUSH(list, (pe_symbol){ section->VirtualAddress + symbol->Value,
                                       section->VirtualAddress + section->Misc.VirtualSize,
                                       name_of(pe, symbol), ISFCN(symbol->Type) });
    }
    PL_SORT(list, by_start_and_name);
    return list;
}

static void read_symbol_table(const pe_file *pe, lookups *list)
{
    PL_AUTO pe_symbols symbols = pe_file_symbols(pe);
    PL_EACH (symbol, symbols) {
        if (symbol->is_function)
            name_function(pe, symbol->start, symbol->name, list);
        free(symbol->name);
    }
}

static void read_exports(const pe_file *pe, lookups *list)
{
    size_t present;
    const IMAGE_EXPORT_DIRECTORY *table =
        directory(pe, IMAGE_DIRECTORY_ENTRY_EXPORT, sizeof *table, &present);
    if (!present)
        return;
    const DWORD *names = at_address(pe, table->AddressOfNames, 4ull * table->NumberOfNames);
    const WORD *places = at_address(pe, table->AddressOfNameOrdinals, 2ull * table->NumberOfNames);
    const DWORD *code = at_address(pe, table->AddressOfFunctions, 4ull * table->NumberOfFunctions);
    for (DWORD i = 0; names && places && code && i < table->NumberOfNames; i++)
        if (places[i] < table->NumberOfFunctions)
            name_function(pe, code[places[i]], text_at(pe, at_address(pe, names[i], 1)), list);
}

void pe_file_lookup_symbols(const pe_file *pe, lookups *list)
{
    if (!pe->headers)
        return;
    read_symbol_table(pe, list);
    read_exports(pe, list);
}
