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
} image;

bool image_open(image *pe, const char *path); /* false if it is no such file */
void image_close(image *pe);
/* Names the functions that its symbol table or its exports know. */
void image_lookup_symbols(const image *pe, lookups *list);
