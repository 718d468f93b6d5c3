/* The dynamic symbols and relocations of a loaded object. */
#pragma once

#include <link.h>
#include <stdbool.h>

typedef struct {
    const Elf64_Rela *first, *end;
} elf_relocations;

typedef struct {
    const struct link_map *map;
    Elf64_Sym *symbols;
    const char *names;
    const uint32_t *gnu_hash, *hash;
    elf_relocations relocations[2]; /* of data, and of calls; without the leading relative ones */
} elf_object;

elf_object elf_object_of(const struct link_map *map);
/* A function that it defines; each version in turn, starting from NULL. */
Elf64_Sym *elf_next_definition(const elf_object *object, const char *name, const Elf64_Sym *after);
void *elf_function(const elf_object *object, const char *name); /* or NULL */
