#include "probes/symbols/windows/reader/image.h"

#include <string.h>

static const IMAGE_SECTION_HEADER *section_at(const image *pe, size_t index)
{
    const char *first = (const char *)IMAGE_FIRST_SECTION(pe->headers);
    size_t size = sizeof(IMAGE_SECTION_HEADER);
    return index < pe->headers->FileHeader.NumberOfSections
               ? mapped_file_at(&pe->file, first - pe->file.bytes + index * size, size)
               : NULL;
}

static const void *at_address(const image *pe, uint64_t address, uint64_t size)
{
    const IMAGE_SECTION_HEADER *section;
    for (size_t i = 0; (section = section_at(pe, i)); i++)
        if (address >= section->VirtualAddress &&
            address - section->VirtualAddress + size <= section->SizeOfRawData)
            return mapped_file_at(
                &pe->file, section->PointerToRawData + address - section->VirtualAddress, size);
    return NULL;
}

static const void *directory(const image *pe, int kind, size_t item_size, size_t *count)
{
    IMAGE_DATA_DIRECTORY place = pe->headers->OptionalHeader.DataDirectory[kind];
    const void *items = at_address(pe, place.VirtualAddress, place.Size);
    *count = items ? place.Size / item_size : 0;
    return items;
}

static const char *text_at(const image *pe, const char *text)
{
    return text && memchr(text, '\0', pe->file.bytes + pe->file.size - text) ? text : NULL;
}

/* Long names of sections and symbols follow the symbol table. */
static const char *long_name(const image *pe, uint64_t offset)
{
    const IMAGE_FILE_HEADER *header = &pe->headers->FileHeader;
    offset +=
        header->PointerToSymbolTable + (uint64_t)header->NumberOfSymbols * IMAGE_SIZEOF_SYMBOL;
    return text_at(pe, mapped_file_at(&pe->file, offset, 1));
}

static bool has_dwarf(const image *pe)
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

static const wire_codeview *find_record(const image *pe)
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

bool image_open(image *pe, const char *path)
{
    *pe = (image){ .file = mapped_file_open(path) };
    const IMAGE_DOS_HEADER *stub = mapped_file_at(&pe->file, 0, sizeof *stub);
    if (stub && stub->e_magic == IMAGE_DOS_SIGNATURE)
        pe->headers = mapped_file_at(&pe->file, (DWORD)stub->e_lfanew, sizeof *pe->headers);
    if (!pe->headers || pe->headers->Signature != IMAGE_NT_SIGNATURE ||
        pe->headers->OptionalHeader.Magic != IMAGE_NT_OPTIONAL_HDR64_MAGIC) {
        image_close(pe);
        return false;
    }
    pe->path = pl_strdup(path);
    pe->record = find_record(pe);
    pe->has_dwarf = has_dwarf(pe);
    return true;
}

void image_close(image *pe)
{
    mapped_file_close(&pe->file);
    free(pe->path);
    *pe = (image){ 0 };
}

static int by_start(const void *address, const void *function)
{
    return PL_ORDER(*(const DWORD *)address, ((const RUNTIME_FUNCTION *)function)->BeginAddress);
}

/* A symbol has no size, and the nearest one is often another function's. The unwind table tells
 * where each function that calls another ends. */
static void name_function(const image *pe, DWORD address, const char *name, size_t size,
                          lookups *list)
{
    size_t count;
    const RUNTIME_FUNCTION *all =
        directory(pe, IMAGE_DIRECTORY_ENTRY_EXCEPTION, sizeof *all, &count);
    const RUNTIME_FUNCTION *found =
        all ? bsearch(&address, all, count, sizeof *all, by_start) : NULL;
    for (lookup *l = lookups_first_from(list, address);
         name && found && lookups_lies_before(list, l, found->EndAddress); l++)
        if (!l->symbol)
            l->symbol = pl_copy(name, strnlen(name, size));
}

static void read_symbol_table(const image *pe, lookups *list)
{
    const IMAGE_FILE_HEADER *header = &pe->headers->FileHeader;
    const IMAGE_SYMBOL *symbols = mapped_file_at(&pe->file, header->PointerToSymbolTable,
                                                 header->NumberOfSymbols * sizeof *symbols);
    for (size_t i = 0; symbols && i < header->NumberOfSymbols;
         i += 1 + symbols[i].NumberOfAuxSymbols) {
        const IMAGE_SYMBOL *symbol = &symbols[i];
        const IMAGE_SECTION_HEADER *section = section_at(pe, symbol->SectionNumber - 1);
        if (!section || !ISFCN(symbol->Type))
            continue;
        bool is_short = symbol->N.Name.Short;
        name_function(pe, section->VirtualAddress + symbol->Value,
                      is_short ? (const char *)symbol->N.ShortName
                               : long_name(pe, symbol->N.Name.Long),
                      is_short ? sizeof symbol->N.ShortName : pe->file.size, list);
    }
}

static void read_exports(const image *pe, lookups *list)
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
            name_function(pe, code[places[i]], text_at(pe, at_address(pe, names[i], 1)),
                          pe->file.size, list);
}

void image_lookup_symbols(const image *pe, lookups *list)
{
    if (!pe->headers)
        return;
    read_symbol_table(pe, list);
    read_exports(pe, list);
}
