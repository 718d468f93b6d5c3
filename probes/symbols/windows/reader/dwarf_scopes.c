/* libdwarf frees what it has handed out when it is closed, and the process ends before that. So
 * only entries, of which there are millions, are given back. */
#include "probes/symbols/windows/reader/dwarf_scopes.h"

#include <dwarf.h>
#include <libdwarf.h>
#include <string.h>

enum { MAX_NESTING = 200, MAX_ORIGINS = 8 };

/* One compilation unit. */
typedef struct {
    Dwarf_Debug dwarf;
    lookups *list;
    uint64_t image_base, base;
    Dwarf_Half version;
    char **files;
    Dwarf_Signed file_count;
} unit;

static Dwarf_Error failure; /* without a place for it, libdwarf aborts */

static Dwarf_Attribute attribute_of(Dwarf_Die die, Dwarf_Half name)
{
    Dwarf_Attribute attribute;
    return dwarf_attr(die, name, &attribute, &failure) == DW_DLV_OK ? attribute : NULL;
}

static Dwarf_Unsigned number_of(Dwarf_Die die, Dwarf_Half name, Dwarf_Unsigned absent)
{
    Dwarf_Attribute attribute = attribute_of(die, name);
    Dwarf_Unsigned number;
    Dwarf_Signed
        constant; /* one that many entries share lies in their abbreviation, and is signed */
    if (attribute && dwarf_formudata(attribute, &number, &failure) == DW_DLV_OK)
        return number;
    return attribute && dwarf_formsdata(attribute, &constant, &failure) == DW_DLV_OK
               ? (Dwarf_Unsigned)constant
               : absent;
}

/* A copy of a function leaves its name to the original, and that to its declaration. */
static const char *text_of(const unit *u, Dwarf_Die die, Dwarf_Half name)
{
    for (int hop = 0; hop < MAX_ORIGINS; hop++) {
        char *text;
        if (dwarf_die_text(die, name, &text, &failure) == DW_DLV_OK)
            return text;
        Dwarf_Attribute origin = attribute_of(die, DW_AT_abstract_origin);
        origin = origin ? origin : attribute_of(die, DW_AT_specification);
        Dwarf_Off offset;
        if (!origin || dwarf_global_formref(origin, &offset, &failure) != DW_DLV_OK ||
            dwarf_offdie_b(u->dwarf, offset, true, &die, &failure) != DW_DLV_OK)
            break;
    }
    return NULL;
}

static const char *with_slashes(char *path)
{
    for (char *at = path; (at = strchr(at, '\\'));)
        *at = '/';
    return path;
}

static const char *file_numbered(const unit *u, Dwarf_Unsigned number)
{
    number -= u->version < 5;
    return number < (Dwarf_Unsigned)u->file_count ? with_slashes(u->files[number]) : NULL;
}

static Dwarf_Half tag_of(Dwarf_Die die)
{
    Dwarf_Half tag = 0;
    dwarf_tag(die, &tag, &failure);
    return tag;
}

static void enter_function(const unit *u, Dwarf_Die die, lookup *l)
{
    if (tag_of(die) == DW_TAG_subprogram) {
        l->scopes.count = 0;
    } else if (l->scopes.count) {
        PL_LAST(l->scopes).file = file_numbered(u, number_of(die, DW_AT_call_file, UINT32_MAX));
        PL_LAST(l->scopes).line = (int)number_of(die, DW_AT_call_line, 0);
    }
    PL_PUSH(l->scopes, (scope){ .name = text_of(u, die, DW_AT_name),
                                .linkage_name = text_of(u, die, DW_AT_linkage_name) });
}

typedef void lookup_visitor(const unit *u, Dwarf_Die die, lookup *l);

/* Code that the linker discarded lies outside the image. */
static size_t each_between(const unit *u, Dwarf_Die die, uint64_t start, uint64_t end,
                           lookup_visitor *visit)
{
    size_t count = 0;
    for (lookup *l = lookups_first_from(u->list, start - u->image_base);
         start > u->image_base && lookups_lies_before(u->list, l, end - u->image_base);
         l++, count++)
        if (visit)
            visit(u, die, l);
    return count;
}

static size_t each_in_list(const unit *u, Dwarf_Die die, Dwarf_Attribute ranges, Dwarf_Half form,
                           Dwarf_Unsigned place, lookup_visitor *visit)
{
    Dwarf_Rnglists_Head list;
    Dwarf_Unsigned entries, raw[2], start, end;
    if (dwarf_rnglists_get_rle_head(ranges, form, place, &list, &entries, raw, &failure) !=
        DW_DLV_OK)
        return 0;
    size_t count = 0;
    uint64_t base = u->base;
    for (Dwarf_Unsigned i = 0; i < entries; i++) {
        unsigned size, kind;
        Dwarf_Bool unknown;
        if (dwarf_get_rnglists_entry_fields_a(list, i, &size, &kind, &raw[0], &raw[1], &unknown,
                                              &start, &end, &failure) != DW_DLV_OK)
            break;
        if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx)
            base = start;
        else if (kind == DW_RLE_offset_pair)
            count += each_between(u, die, base + raw[0], base + raw[1], visit);
        else if (kind != DW_RLE_end_of_list)
            count += each_between(u, die, start, end, visit);
    }
    dwarf_dealloc_rnglists_head(list);
    return count;
}

/* As before DWARF 5. */
static size_t each_in_old_list(const unit *u, Dwarf_Die die, Dwarf_Off place, lookup_visitor *visit)
{
    Dwarf_Ranges *ranges;
    Dwarf_Signed entries;
    if (dwarf_get_ranges_b(u->dwarf, place, die, &(Dwarf_Off){ 0 }, &ranges, &entries,
                           &(Dwarf_Unsigned){ 0 }, &failure) != DW_DLV_OK)
        return 0;
    size_t count = 0;
    uint64_t base = u->base;
    for (const Dwarf_Ranges *range = ranges; range < ranges + entries; range++) {
        if (range->dwr_type == DW_RANGES_ADDRESS_SELECTION)
            base = range->dwr_addr2;
        else if (range->dwr_type == DW_RANGES_ENTRY)
            count += each_between(u, die, base + range->dwr_addr1, base + range->dwr_addr2, visit);
    }
    return count;
}

/* Returns how many lookups lie in the entry's code. visit may be NULL. */
static size_t each_within(const unit *u, Dwarf_Die die, lookup_visitor *visit)
{
    Dwarf_Addr start, end;
    Dwarf_Half form;
    enum Dwarf_Form_Class kind;
    if (dwarf_lowpc(die, &start, &failure) == DW_DLV_OK &&
        dwarf_highpc_b(die, &end, &form, &kind, &failure) == DW_DLV_OK)
        return each_between(u, die, start, kind == DW_FORM_CLASS_CONSTANT ? start + end : end,
                            visit);
    Dwarf_Attribute ranges = attribute_of(die, DW_AT_ranges);
    Dwarf_Unsigned place;
    if (!ranges || dwarf_whatform(ranges, &form, &failure) != DW_DLV_OK ||
        (form == DW_FORM_sec_offset ? dwarf_global_formref(ranges, &place, &failure)
                                    : dwarf_formudata(ranges, &place, &failure)) != DW_DLV_OK)
        return 0;
    return u->version < 5 ? each_in_old_list(u, die, place, visit)
                          : each_in_list(u, die, ranges, form, place, visit);
}

static void walk(const unit *u, Dwarf_Die parent, int nesting, bool in_wanted_function)
{
    Dwarf_Die die, next;
    if (nesting > MAX_NESTING || dwarf_child(parent, &die, &failure) != DW_DLV_OK)
        return;
    for (bool more = true; more; die = next) {
        Dwarf_Half tag = tag_of(die);
        bool wanted = in_wanted_function;
        if (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && wanted))
            wanted = each_within(u, die, enter_function) > 0;
        /* Any function may hold the definition of a lambda or of a local class's method. */
        walk(u, die, nesting + 1, wanted);
        next = NULL;
        more = dwarf_siblingof_b(u->dwarf, die, true, &next, &failure) == DW_DLV_OK;
        dwarf_dealloc_die(die);
    }
}

static void take_line(const unit *u, Dwarf_Line row, uint64_t start, uint64_t end)
{
    for (lookup *l = lookups_first_from(u->list, start - u->image_base);
         start > u->image_base && lookups_lies_before(u->list, l, end - u->image_base); l++) {
        Dwarf_Unsigned file = UINT32_MAX, line = 0;
        dwarf_line_srcfileno(row, &file, &failure);
        dwarf_lineno(row, &line, &failure);
        if (!l->scopes.count)
            PL_PUSH(l->scopes, (scope){ 0 });
        PL_LAST(l->scopes).file = file_numbered(u, file);
        PL_LAST(l->scopes).line = (int)line;
    }
}

static void take_lines(const unit *u, Dwarf_Die top)
{
    Dwarf_Line_Context table;
    Dwarf_Line *rows;
    Dwarf_Signed count = 0;
    if (dwarf_srclines_b(top, &(Dwarf_Unsigned){ 0 }, &(Dwarf_Small){ 0 }, &table, &failure) !=
        DW_DLV_OK)
        return;
    dwarf_srclines_from_linecontext(table, &rows, &count, &failure);
    for (Dwarf_Signed i = 0; i + 1 < count; i++) {
        Dwarf_Addr start = 0, end = 0;
        Dwarf_Bool ends_sequence = true;
        dwarf_lineendsequence(rows[i], &ends_sequence, &failure);
        dwarf_lineaddr(rows[i], &start, &failure);
        dwarf_lineaddr(rows[i + 1], &end, &failure);
        if (!ends_sequence && start < end)
            take_line(u, rows[i], start, end);
    }
    dwarf_srclines_dealloc_b(table);
}

static bool open_file(const char *path, Dwarf_Debug *dwarf)
{
#ifdef DW_LIBDWARF_VERSION_MAJOR /* the releases that are numbered, not dated */
    return dwarf_init_path(path, NULL, 0, DW_GROUPNUMBER_ANY, NULL, NULL, dwarf, &failure) ==
           DW_DLV_OK;
#else
    return dwarf_init_path(path, NULL, 0, DW_DLC_READ, DW_GROUPNUMBER_ANY, NULL, NULL, dwarf, NULL,
                           0, NULL, &failure) == DW_DLV_OK;
#endif
}

bool dwarf_lookup_scopes(const pe_file *pe, lookups *list)
{
    Dwarf_Debug dwarf;
    if (!open_file(pe->path, &dwarf))
        return false;
    Dwarf_Half version;
    int status;
    while ((status = dwarf_next_cu_header_d(dwarf, true, NULL, &version, NULL, NULL, NULL, NULL,
                                            NULL, NULL, &(Dwarf_Unsigned){ 0 }, &(Dwarf_Half){ 0 },
                                            &failure)) == DW_DLV_OK) {
        unit u = { dwarf, list, pe->headers->OptionalHeader.ImageBase, .version = version };
        Dwarf_Die top;
        if (dwarf_siblingof_b(dwarf, NULL, true, &top, &failure) != DW_DLV_OK)
            continue;
        Dwarf_Addr base = 0;
        dwarf_lowpc(top, &base, &failure);
        u.base = base;
        if (!each_within(&u, top, NULL))
            continue;
        dwarf_srcfiles(top, &u.files, &u.file_count, &failure);
        walk(&u, top, 0, false);
        take_lines(&u, top);
    }
    return status != DW_DLV_ERROR;
}
