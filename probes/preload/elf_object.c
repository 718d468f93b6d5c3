#include "probes/preload/elf_object.h"

#include <string.h>

elf_object elf_object_of(const struct link_map *map)
{
    elf_object object = { .map = map };
    size_t sizes[2] = { 0 }, relative = 0;
    for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader has added the bias, unless the section is read-only. */
        uintptr_t value = entry->d_un.d_val;
        void *address = (void *)(value < map->l_addr ? value + map->l_addr : value);
        switch (entry->d_tag) {
        case DT_SYMTAB:
            object.symbols = address;
            break;
        case DT_STRTAB:
            object.names = address;
            break;
        case DT_GNU_HASH:
            object.gnu_hash = address;
            break;
        case DT_HASH:
            object.hash = address;
            break;
        case DT_RELA:
        case DT_JMPREL:
            object.relocations[entry->d_tag == DT_JMPREL].first = address;
            break;
        case DT_RELASZ:
        case DT_PLTRELSZ:
            sizes[entry->d_tag == DT_PLTRELSZ] = value / sizeof(Elf64_Rela);
            break;
        case DT_RELACOUNT:
            relative = value;
            break;
        default:
            break;
        }
    }
    for (size_t i = 0; i < 2; i++)
        object.relocations[i].end = object.relocations[i].first + sizes[i];
    object.relocations[0].first += relative;
    return object;
}

static bool defines(const elf_object *object, const Elf64_Sym *symbol, const char *name)
{
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
           !strcmp(object->names + symbol->st_name, name);
}

static Elf64_Sym *search_gnu_hash(const elf_object *object, const char *name, uint32_t from)
{
    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    const uint32_t *header = object->gnu_hash, *buckets = header + 4 + 2 * header[2];
    const uint32_t *chain = buckets + header[0] - header[1];
    for (uint32_t i = buckets[hash % header[0]]; i; i = chain[i] & 1 ? 0 : i + 1)
        if (i >= from && (chain[i] | 1) == (hash | 1) && defines(object, &object->symbols[i], name))
            return &object->symbols[i];
    return NULL;
}

Elf64_Sym *elf_next_definition(const elf_object *object, const char *name, const Elf64_Sym *after)
{
    uint32_t from = after ? after - object->symbols + 1 : 1;
    if (object->gnu_hash)
        return search_gnu_hash(object, name, from);
    for (uint32_t i = from; object->hash && i < object->hash[1]; i++)
        if (defines(object, &object->symbols[i], name))
            return &object->symbols[i];
    return NULL;
}

void *elf_function(const elf_object *object, const char *name)
{
    const Elf64_Sym *symbol = elf_next_definition(object, name, NULL);
    return symbol ? (void *)(object->map->l_addr + symbol->st_value) : NULL;
}
