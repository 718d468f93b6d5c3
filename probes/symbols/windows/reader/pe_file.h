/* The file of a 64-bit program or DLL. Empty when zeroed. */
#pragma once

#include "probes/symbols/reader/lookups.h"
#include "probes/symbols/windows/reader/mapped_file.h"
#include "probes/wire/windows/module_id.h"

typedef struct {
    char *path;
    mapped_file file;
    const IMAGE_NT_HEADERS64 *headers;
    const wire_codeview *record; /* or NULL */
    bool has_dwarf;
} pe_file;

typedef struct {
    DWORD start, section_end;
    char *name; /* NULL where an object file's part of a section begins */
    bool is_function;
} pe_symbol;

typedef PL_LIST(pe_symbol) pe_symbols;

bool pe_file_open(pe_file *pe, const char *path); /* false if it is no such file */
void pe_file_close(pe_file *pe);
/* The unwind table's entry for the code at an address, or NULL. */
const RUNTIME_FUNCTION *pe_file_function_at(const pe_file *pe, DWORD address);
/* Names the functions that its symbol table or its exports know. */
void pe_file_lookup_symbols(const pe_file *pe, lookups *list);
/* Its symbol table, by start. Of those that start together, one with a name is the last. */
pe_symbols pe_file_symbols(const pe_file *pe);
