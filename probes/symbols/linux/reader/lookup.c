#include "probes/symbols/linux/reader/lookup.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

enum { MAX_NESTING = 200 };

/* Only an address inside a symbol gets its name: the nearest one is often another function's. */
static void read_symbol_table(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, lookups *list)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        for (lookup *l = lookups_first_from(list, symbol.st_value);
             name && lookups_lies_before(list, l, symbol.st_value + symbol.st_size); l++)
            /* Of aliases, strdup says more than __strdup. */
            if (!l->symbol || strspn(name, "_") < strspn(l->symbol, "_"))
                l->symbol = name;
    }
}

void lookup_symbols(Elf *elf, lookups *list)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            read_symbol_table(elf, section, &header, list);
    }
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name, Dwarf_Word absent)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : absent;
}

/* One compilation unit. */
typedef struct {
    lookups *list;
    Dwarf_Die *lines; /* the entry that has its line table */
    Dwarf_Files *files;
} unit;

static void set_file(scope *s, const unit *u, const char *file)
{
    const char *folder = text_of(u->lines, DW_AT_comp_dir);
    s->file = file;
    s->folder = file && *file != '/' && folder && *folder == '/' ? folder : NULL;
}

static void enter_function(const unit *u, Dwarf_Die *die, lookup *l)
{
    if (dwarf_tag(die) == DW_TAG_subprogram) {
        l->scopes.count = 0;
    } else if (l->scopes.count) {
        Dwarf_Word file = number_of(die, DW_AT_call_file, SIZE_MAX);
        set_file(&PL_LAST(l->scopes), u, dwarf_filesrc(u->files, file, NULL, NULL));
        PL_LAST(l->scopes).line = (int)number_of(die, DW_AT_call_line, 0);
    }
    const char *linkage_name = text_of(die, DW_AT_linkage_name);
    scope entered = {
        .name = text_of(die, DW_AT_name),
        .linkage_name = linkage_name ? linkage_name : text_of(die, DW_AT_MIPS_linkage_name),
    };
    PL_PUSH(l->scopes, entered);
}

static void take_line(const unit *u, Dwarf_Die *die, lookup *l)
{
    (void)die;
    Dwarf_Line *line = dwarf_getsrc_die(u->lines, l->address);
    if (!line)
        return;
    if (!l->scopes.count)
        PL_PUSH(l->scopes, (scope){ 0 });
    set_file(&PL_LAST(l->scopes), u, dwarf_linesrc(line, NULL, NULL));
    dwarf_lineno(line, &PL_LAST(l->scopes).line);
}

typedef void lookup_visitor(const unit *u, Dwarf_Die *die, lookup *l);

/* Returns how many lookups lie in the entry's code. visit may be NULL. */
static size_t each_within(const unit *u, Dwarf_Die *die, lookup_visitor *visit)
{
    size_t count = 0;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        if (start <= 1) /* the linker discarded this code */
            continue;
        for (lookup *l = lookups_first_from(u->list, start); lookups_lies_before(u->list, l, end);
             l++, count++)
            if (visit)
                visit(u, die, l);
    }
    return count;
}

static void walk(const unit *u, Dwarf_Die *parent, int nesting, bool in_wanted_function)
{
    Dwarf_Die die;
    if (nesting > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        bool wanted = in_wanted_function;
        if (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && wanted))
            wanted = each_within(u, &die, enter_function) > 0;
        /* Any function may hold the definition of a lambda or of a local class's method. */
        walk(u, &die, nesting + 1, wanted);
    } while (dwarf_siblingof(&die, &die) == 0);
}

/* It goes by the units' own ranges, because clang writes no .debug_aranges. */
void lookup_scopes(Dwarf *dwarf, lookups *list)
{
    Dwarf_Die top, split;
    uint8_t type;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, &type, &top, NULL) == 0;) {
        unit u = { .list = list, .lines = &top };
        if (!top.addr || !each_within(&u, &top, NULL))
            continue;
        bool is_split = type == DW_UT_skeleton &&
                        dwarf_cu_info(cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
                        split.addr;
        dwarf_getsrcfiles(&top, &u.files, NULL);
        walk(&u, is_split ? &split : &top, 0, false);
        each_within(&u, &top, take_line);
    }
}
