/* Finds the files that describe one build of a module. */
#pragma once

#include "probes/symbols/windows/reader/pe_file.h"

typedef struct {
    const char *path;
    const char *build_id;    /* hex, as in module_id.h; or empty */
    char *const *debug_dirs; /* ends with NULL */
} wanted_module;

typedef struct {
    pe_file module; /* it, or a copy; empty if neither is found */
    pe_file dwarf;  /* the file that has its DWARF, or empty */
    char *pdb;      /* or NULL */
    bool rebuilt;   /* what is at its path is another build */
    char *mismatch; /* a file with a debug file's name that belongs to another build, or NULL */
} module_files;

module_files module_files_find(const wanted_module *wanted);
