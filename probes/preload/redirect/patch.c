#include "probes/preload/redirect/patch.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#include "probes/preload/modules.h"
#include "probes/preload/originals.h"

#define MAX_CHANGES 256

/* Writes to one object, with at most one of its read-only parts open at a time. */
typedef struct {
    loaded_object object;
    const Elf64_Phdr *segments, *segments_end;
    uintptr_t open_start, open_end;
    int protection;
} writer;

static const elf_object *library;
static writer library_writer;
static struct {
    uintptr_t real, replacement;
} changes[MAX_CHANGES];
static size_t change_count;

/* The loader makes an object known to modules_locate only after it has relocated it. */
static bool open_writer(writer *to, const struct link_map *map)
{
    *to = (writer){ 0 };
    if (!modules_locate((uintptr_t)map->l_ld, &to->object))
        return false;
    if (!map->l_prev) { /* the program, whose segments may lie apart */
        to->segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
        to->segments_end = to->segments + getauxval(AT_PHNUM);
        return true;
    }
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)to->object.start;
    if (memcmp(file->e_ident, ELFMAG, SELFMAG) != 0 ||
        file->e_phoff + file->e_phnum * sizeof(Elf64_Phdr) > WIRE_PAGE)
        return false;
    to->segments = (const Elf64_Phdr *)(to->object.start + file->e_phoff);
    to->segments_end = to->segments + file->e_phnum;
    return true;
}

static bool protect(const writer *to, int protection)
{
    return syscall(SYS_mprotect, to->open_start, to->open_end - to->open_start, protection) == 0;
}

static void close_part(writer *to)
{
    if (to->open_end && !(to->protection & PROT_WRITE))
        protect(to, to->protection);
    to->open_start = to->open_end = 0;
}

static bool open_part(writer *to, uintptr_t address)
{
    close_part(to);
    uintptr_t page = getpagesize();
    for (const Elf64_Phdr *segment = to->segments; segment < to->segments_end; segment++) {
        uintptr_t start = to->object.bias + segment->p_vaddr, end = start + segment->p_memsz;
        bool relro = segment->p_type == PT_GNU_RELRO;
        start &= -page;
        end = (relro ? end : end + page - 1) & -page;
        if ((!relro && segment->p_type != PT_LOAD) || address < start || address >= end)
            continue;
        to->protection = PROT_READ | (!relro && segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
        to->open_start = to->protection & PROT_WRITE ? address & -page : start;
        to->open_end = to->protection & PROT_WRITE ? to->open_start + page : end;
        if (relro)
            break;
    }
    if (to->open_end && (to->protection & PROT_WRITE || protect(to, to->protection | PROT_WRITE)))
        return true;
    to->open_start = to->open_end = 0;
    return false;
}

static void write_word(writer *to, uintptr_t *word, uintptr_t value)
{
    uintptr_t address = (uintptr_t)word;
    if ((address >= to->open_start && address < to->open_end) || open_part(to, address))
        __atomic_store_n(word, value, __ATOMIC_RELEASE);
    else
        probe_flag(WIRE_LOST_HOOKS);
}

bool patch_begin(const elf_object *patched)
{
    library = patched;
    change_count = 0;
    return open_writer(&library_writer, library->map);
}

void patch_definitions(const char *name, replacer *replace, const void *context)
{
    uintptr_t bias = library->map->l_addr;
    for (Elf64_Sym *symbol = NULL;
         (symbol = elf_next_definition(library, name, symbol)) && change_count < MAX_CHANGES;) {
        uintptr_t real = bias + symbol->st_value;
        uintptr_t replacement = (uintptr_t)replace(context, (void *)real);
        if (replacement == real)
            continue;
        write_word(&library_writer, &symbol->st_value, replacement - bias);
        changes[change_count].real = real;
        changes[change_count++].replacement = replacement;
    }
}

static void patch_reference(writer *to, const elf_object *user, const Elf64_Rela *relocation)
{
    const Elf64_Sym *symbol = &user->symbols[ELF64_R_SYM(relocation->r_info)];
    uintptr_t *word = (uintptr_t *)(user->map->l_addr + relocation->r_offset);
    if (symbol == user->symbols || ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT ||
        (uintptr_t)word % sizeof *word || *word < library_writer.object.start ||
        *word >= library_writer.object.end)
        return;
    for (size_t i = 0; i < change_count; i++)
        if (*word == changes[i].real)
            write_word(to, word, changes[i].replacement);
}

static void patch_references(const struct link_map *map)
{
    writer to;
    if (map == library->map || map->l_ld == _DYNAMIC || !open_writer(&to, map))
        return;
    elf_object user = elf_object_of(map);
    for (size_t i = 0; i < 2; i++)
        for (const Elf64_Rela *each = user.relocations[i].first; each < user.relocations[i].end;
             each++)
            patch_reference(&to, &user, each);
    close_part(&to);
}

void patch_end(void)
{
    close_part(&library_writer);
    for (const struct link_map *map = _r_debug.r_map; change_count && map; map = map->l_next)
        patch_references(map);
}
