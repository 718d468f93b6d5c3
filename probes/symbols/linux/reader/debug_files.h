/* Finds the files that describe one build of a module. */
#pragma once

#include <libelf.h>

#include "store/base/memory.h"

typedef struct {
    const char *path;
    const char *build_id; /* hex, or empty */
    int fd;
    char *const *debug_dirs; /* ends with NULL */
} wanted_module;

typedef struct {
    Elf *module;  /* NULL if it is missing or is another build */
    bool rebuilt; /* it is another build */
    Elf *debug;   /* a separate file, or NULL */
    char *debug_path;
    char *fetch_failure; /* why debuginfod was of no help, if it was asked; or NULL */
    char *mismatch; /* a file that was meant as its debug file but belongs to another build, or NULL
                     */
} module_files;

module_files module_files_find(const wanted_module *wanted);
void module_files_close(module_files *files);
