/* One walk over a module's debug information, for its functions, variables and types. */
#include <dwarf.h>

#include "probes/holders/linux/marker/modules.h"
#include "store/base/text.h"
#include "store/model/frames.h"

enum { MAX_NESTING = 200 };

static const char *const LIBRARY_NAMESPACES[] = { "std", "__gnu_cxx", "alloc", "core",
                                                  "hashbrown" };

static void add_function(module *m, Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start > 1) /* else the linker discarded it */
            PL_PUSH(m->functions, (module_entry){ start, end, die->addr });
}

/* An optimiser may split a variable into pieces, which its type then does not describe. */
static void add_variable(module *m, Dwarf_Die *die)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *ops;
    size_t count;
    if (!dwarf_attr(die, DW_AT_location, &location) ||
        dwarf_whatform(&location) == DW_FORM_sec_offset ||
        dwarf_getlocation(&location, &ops, &count) != 0 || !count)
        return;
    Dwarf_Addr address = ops->number;
    bool is_indexed = ops->atom == DW_OP_addrx || ops->atom == DW_OP_GNU_addr_index;
    if (is_indexed && (dwarf_getlocation_attr(&location, ops, &indexed) != 0 ||
                       dwarf_formaddr(&indexed, &address) != 0))
        return;
    module_entry entry = { address, 0, die->addr };
    if (count == 1 && (is_indexed || ops->atom == DW_OP_addr))
        PL_PUSH(m->variables, entry);
    else if (count == 2 &&
             (ops[1].atom == DW_OP_form_tls_address || ops[1].atom == DW_OP_GNU_push_tls_address))
        PL_PUSH(m->thread_variables, entry);
}

/* Two types of one name and different sizes cannot be told apart. */
static void add_type(module *m, Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    if (!name || dwarf_hasattr(die, DW_AT_declaration))
        return;
    uint32_t number = pl_index_add(&m->type_names, name, strlen(name));
    Dwarf_Die earlier;
    if (number == m->types.count)
        PL_PUSH(m->types, die->addr);
    else if (m->types.items[number] &&
             dwarf_die_addr_die(m->dwarf, m->types.items[number], &earlier) &&
             dwarf_bytesize(&earlier) != dwarf_bytesize(die))
        m->types.items[number] = NULL;
}

/* Returns where the last entry beneath the parent is. */
static void *walk(module *m, Dwarf_Die *parent, int nesting)
{
    void *last = parent->addr;
    Dwarf_Die die;
    if (nesting > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return last;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_function(m, &die);
        else if (tag == DW_TAG_variable)
            add_variable(m, &die);
        else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
            add_type(m, &die);
        last = tag == DW_TAG_inlined_subroutine ? die.addr : walk(m, &die, nesting + 1);
        const char *name = !nesting && tag == DW_TAG_namespace ? dwarf_diename(&die) : NULL;
        if (name && pl_name_position(name, LIBRARY_NAMESPACES, PL_COUNT(LIBRARY_NAMESPACES)) >= 0)
            PL_PUSH(m->library_ranges,
                    (module_entry){ (uintptr_t)die.addr, (uintptr_t)last + 1, NULL });
    } while (dwarf_siblingof(&die, &die) == 0);
    return last;
}

static void walk_units(module *m, Dwarf *dwarf)
{
    Dwarf_Die top, split;
    uint8_t type;
    for (Dwarf_CU *cu = NULL;
         dwarf && dwarf_get_units(dwarf, cu, &cu, NULL, &type, &top, &split) == 0;)
        if (top.addr)
            walk(m, type == DW_UT_skeleton && split.addr ? &split : &top, 0);
}

static int by_start(const void *a, const void *b)
{
    return PL_ORDER(((const module_entry *)a)->start, ((const module_entry *)b)->start);
}

void module_read_entries(module *m)
{
    if (m->has_entries)
        return;
    m->has_entries = true;
    /* The C library's takes longer to read than most programs' own, and its symbols say enough. */
    if (suspect_frame_is_plumbing(&(pl_shown_frame){ .module = pl_file_name(m->path) }))
        return;
    m->dwarf = dwfl_module_getdwarf(m->handle, &(Dwarf_Addr){ 0 });
    walk_units(m, m->dwarf);
    walk_units(m, m->dwarf ? dwarf_getalt(m->dwarf) : NULL);
    PL_SORT(m->functions, by_start);
    PL_SORT(m->variables, by_start);
    PL_SORT(m->thread_variables, by_start);
    PL_SORT(m->library_ranges, by_start);
}

const module_entry *module_entry_before(const module_entries *entries, uint64_t address)
{
    const module_entry *entry = entries->items;
    for (size_t count = entries->count; count > 1; count -= count / 2)
        entry += entry[count / 2].start <= address ? count / 2 : 0;
    return entry && entry->start <= address ? entry : NULL;
}

scope_list module_scopes_at(module *m, uint64_t address)
{
    module_read_entries(m);
    scope_list scopes = { 0 };
    const module_entry *function = module_entry_before(&m->functions, address);
    Dwarf_Die die;
    bool found =
        function && address < function->end && dwarf_die_addr_die(m->dwarf, function->entry, &die);
    while (found && scopes.count < MAX_NESTING) {
        PL_PUSH(scopes, die);
        found = dwarf_child(&PL_LAST(scopes), &die) == 0;
        while (found && dwarf_haspc(&die, address) != 1)
            found = dwarf_siblingof(&die, &die) == 0;
    }
    return scopes;
}
