#include "probes/holders/linux/marker/types.h"

#include <dwarf.h>

#include "store/base/text.h"

enum { MOST_LEVELS = 64, LONGEST_HEAD = 1 /* of an array that is used as an open one */ };

/* libstdc++ keeps an object in these as bytes, and Rust keeps a Vec's behind a pointer to bytes. */
static const char *const STORAGE[] = { "__aligned_membuf<", "__aligned_buffer<" };
static const char RUST_VECTOR[] = "Vec<";
/* libc++ does so in a class nested in make_shared's block. */
static const char SHARED_BLOCK[] = "__shared_ptr_emplace<", SHARED_STORAGE[] = "_Storage";

static bool entry_of(debug_type type, Dwarf_Die *die)
{
    return type.entry && dwarf_die_addr_die(((module *)type.module)->dwarf, type.entry, die);
}

static bool follow(Dwarf_Die *die, unsigned name, Dwarf_Die *to)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), to);
}

debug_type type_named(module *m, const char *name)
{
    module_read_entries(m);
    uint32_t number = name ? pl_index_find(&m->type_names, name, strlen(name)) : PL_NONE;
    return (debug_type){ m, number == PL_NONE ? NULL : m->types.items[number] };
}

/* Past typedefs and qualifiers, and from a declaration to its definition. The typedef stays where
 * it alone has a name, or a better one: uint8_t. */
static bool definition_of(debug_type type, Dwarf_Die *die)
{
    if (!entry_of(type, die) || dwarf_peel_type(die, die) != 0)
        return false;
    if (dwarf_hasattr(die, DW_AT_signature))
        return follow(die, DW_AT_signature, die);
    if (dwarf_hasattr(die, DW_AT_declaration))
        entry_of(type_named(type.module, dwarf_diename(die)), die);
    return true;
}

debug_type type_of_entry(module *m, Dwarf_Die *die)
{
    Dwarf_Die type;
    return (debug_type){ m, follow(die, DW_AT_type, &type) ? type.addr : NULL };
}

static bool is_pointer(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
           tag == DW_TAG_rvalue_reference_type;
}

debug_type type_pointed_to(debug_type pointer)
{
    Dwarf_Die die;
    debug_type to = definition_of(pointer, &die) && is_pointer(&die)
                        ? type_of_entry(pointer.module, &die)
                        : (debug_type){ 0 };
    return definition_of(to, &die) ? to : (debug_type){ 0 };
}

bool type_is_library_entry(module *m, Dwarf_Die *die)
{
    const module_entry *range = module_entry_before(&m->library_ranges, (uintptr_t)die->addr);
    Dwarf_Die declaration;
    return (range && (uintptr_t)die->addr < range->end) ||
           (dwarf_hasattr(die, DW_AT_specification) &&
            follow(die, DW_AT_specification, &declaration) && declaration.addr < die->addr &&
            type_is_library_entry(m, &declaration));
}

bool names_type_is_library(debug_type type)
{
    Dwarf_Die die;
    for (int level = 0; level < MOST_LEVELS && definition_of(type, &die); level++) {
        if (!is_pointer(&die))
            return type_is_library_entry(type.module, &die);
        type = type_pointed_to(type);
    }
    return false;
}

static uint64_t size_of(debug_type type)
{
    Dwarf_Die die;
    Dwarf_Word size;
    return definition_of(type, &die) && dwarf_aggregate_size(&die, &size) == 0 ? size : 0;
}

bool type_reaches(debug_type type, uint64_t offset)
{
    return offset < size_of(type);
}

static bool is_open_array(debug_type type)
{
    Dwarf_Die die;
    return definition_of(type, &die) && dwarf_tag(&die) == DW_TAG_array_type &&
           size_of(type) <= LONGEST_HEAD * size_of(type_of_entry(type.module, &die));
}

uint64_t names_type_size(debug_type type)
{
    Dwarf_Die die, child;
    debug_type last = { 0 };
    if (definition_of(type, &die) && dwarf_child(&die, &child) == 0)
        do
            last = dwarf_tag(&child) == DW_TAG_member ? type_of_entry(type.module, &child) : last;
        while (dwarf_siblingof(&child, &child) == 0);
    return is_open_array(last) ? 0 : size_of(type);
}

static const char *name_of(debug_type type)
{
    Dwarf_Die die;
    const char *name = definition_of(type, &die) ? dwarf_diename(&die) : NULL;
    for (int level = 0; !name && level < MOST_LEVELS && entry_of(type, &die) && !is_pointer(&die);
         level++) {
        name = dwarf_diename(&die); /* a struct that only its typedef names */
        type = type_of_entry(type.module, &die);
    }
    return name;
}

char *names_type(debug_type type)
{
    Dwarf_Die die;
    if (!definition_of(type, &die) || !is_pointer(&die))
        return pl_strdup(name_of(type));
    const char *pointee = name_of(type_pointed_to(type));
    return pl_format("%s*", pointee ? pointee : "void");
}

static debug_type first_argument(module *m, Dwarf_Die *die)
{
    Dwarf_Die child;
    bool more = dwarf_child(die, &child) == 0;
    while (more && dwarf_tag(&child) != DW_TAG_template_type_parameter)
        more = dwarf_siblingof(&child, &child) == 0;
    return more ? type_of_entry(m, &child) : (debug_type){ 0 };
}

typedef struct {
    pl_buffer members;
    const char *owner;
    debug_type pointee, element; /* the second is that of a Vec or a shared block on the way */
} descent;

static bool descend(descent *d, debug_type type, uint64_t offset, int level);

/* Members overlap in a union and with empty bases, so each is tried until one ends in a pointer. */
static bool descend_members(descent *d, module *m, Dwarf_Die *parent, bool shown, uint64_t offset,
                            int level)
{
    Dwarf_Die die;
    Dwarf_Attribute attribute;
    for (bool more = dwarf_child(parent, &die) == 0; more;
         more = dwarf_siblingof(&die, &die) == 0) {
        int tag = dwarf_tag(&die);
        if ((tag == DW_TAG_variant_part || tag == DW_TAG_variant) &&
            descend_members(d, m, &die, false, offset, level + 1))
            return true;
        Dwarf_Word start = 0;
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
            dwarf_hasattr(&die, DW_AT_declaration) ||
            (dwarf_attr(&die, DW_AT_data_member_location, &attribute) &&
             dwarf_formudata(&attribute, &start) != 0) ||
            offset < start)
            continue;
        debug_type type = type_of_entry(m, &die);
        if (!type_reaches(type, offset - start) && !is_open_array(type))
            continue;
        descent tried = *d;
        tried.members = (pl_buffer){ 0 };
        const char *name = shown && tag == DW_TAG_member ? dwarf_diename(&die) : NULL;
        pl_buffer_printf(&tried.members, "%s%s%s", d->members.bytes, name ? "." : "",
                         name ? name : "");
        bool found = descend(&tried, type, offset - start, level + 1);
        pl_buffer_clear(found ? &d->members : &tried.members);
        if (found) {
            *d = tried;
            return true;
        }
    }
    return false;
}

/* Whether there is a pointer at the offset. */
static bool descend(descent *d, debug_type type, uint64_t offset, int level)
{
    Dwarf_Die die;
    if (level > MOST_LEVELS || !definition_of(type, &die))
        return false;
    if (is_pointer(&die)) {
        d->pointee = d->element.entry ? d->element : type_pointed_to(type);
        return true;
    }
    if (dwarf_tag(&die) == DW_TAG_array_type) {
        debug_type element = type_of_entry(type.module, &die);
        uint64_t size = size_of(element);
        pl_buffer_add_text(&d->members, d->owner || !level ? "[]" : "");
        return size && descend(d, element, offset % size, level + 1);
    }
    const char *name = name_of(type);
    bool is_library = type_is_library_entry(type.module, &die);
    for (size_t i = 0; is_library && name && i < PL_COUNT(STORAGE); i++)
        if (pl_starts_with(name, STORAGE[i]))
            return descend(d, first_argument(type.module, &die), offset, level + 1);
    if (d->element.entry && name && !strcmp(name, SHARED_STORAGE)) {
        debug_type element = d->element;
        d->element = (debug_type){ 0 };
        return descend(d, element, offset, level + 1);
    }
    if (is_library && name &&
        (pl_starts_with(name, RUST_VECTOR) || pl_starts_with(name, SHARED_BLOCK)))
        d->element = first_argument(type.module, &die);
    d->owner = d->owner || is_library ? d->owner : name;
    return descend_members(d, type.module, &die, !is_library, offset, level);
}

named_word names_word_in(debug_type type, uint64_t offset)
{
    descent d = { 0 };
    pl_buffer_add_text(&d.members, "");
    if (descend(&d, type, offset, 0))
        return (named_word){ pl_strdup(d.owner), d.members.bytes, d.pointee };
    pl_buffer_clear(&d.members);
    return (named_word){ 0 };
}
