#include "probes/holders/marker/names.h"

#include <ctype.h>

#include "probes/holders/linux/marker/locals.h"
#include "probes/holders/marker/type_names.h"
#include "probes/symbols/reader/demangle.h"
#include "store/base/text.h"

enum { LONGEST_CLASS_NAME = 1024, TABLE_HEADER_BYTES = 16 };

struct names {
    const image *copy;
    modules all;
    stack_frames *frames; /* by thread; NULL until a stack is asked about */
};

names *names_open(const image *copy)
{
    return pl_copy(&(names){ copy, modules_open(copy), NULL }, sizeof(names));
}

/* Takes over the name. */
static named_root variable_named(char *name, debug_type type, uint64_t offset)
{
    named_word word = names_word_in(type, offset);
    named_root root = { NAMED_VARIABLE, pl_format("%s%s", name, word.members ? word.members : ""),
                        0, word.pointee };
    free(name);
    free(word.owner);
    free(word.members);
    return root;
}

/* Without the number that tells a C function's static variable from others (ring.0), and without
 * the tag that GCC gives one that holds a string (names[abi:cxx11]). */
static char *variable_name(const char *symbol)
{
    char *name = demangle(symbol), *dot = strrchr(name, '.');
    if (dot && isdigit((unsigned char)dot[1]))
        *dot = '\0';
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
    return name;
}

/* `origin` is where the module's addresses, or its offsets of thread-local variables, count from.
 */
static named_root name_static(module *m, uint64_t origin, uint64_t address, bool thread_local)
{
    module_read_entries(m);
    uint64_t place = address - origin, symbol_origin = thread_local ? origin : 0;
    const module_symbol *symbol = module_symbol_at(m, address - symbol_origin, thread_local);
    const module_entry *variable =
        module_entry_before(thread_local ? &m->thread_variables : &m->variables, place);
    Dwarf_Die die;
    if (variable && dwarf_die_addr_die(m->dwarf, variable->entry, &die) &&
        (symbol || dwarf_diename(&die))) {
        debug_type type = type_of_entry(m, &die);
        if (type_reaches(type, place - variable->start))
            return variable_named(variable_name(symbol ? symbol->name : dwarf_diename(&die)), type,
                                  place - variable->start);
    }
    if (symbol)
        return (named_root){
            NAMED_SYMBOL, variable_name(symbol->name), symbol_origin + symbol->start, { 0 }
        };
    return (named_root){ NAMED_SYMBOL,
                         pl_format("%s%s", pl_file_name(m->path), thread_local ? ":tls" : ""),
                         origin,
                         { 0 } };
}

static named_root place_named(const char *text)
{
    return (named_root){ .kind = NAMED_PLACE, .text = pl_strdup(text) };
}

static named_root name_thread_local(names *n, const stopped_thread *thread, uint64_t address)
{
    module *owner = NULL;
    uint64_t origin = 0;
    PL_EACH (m, n->all.list) {
        uint64_t start = (*m)->tls_id ? roots_thread_locals(n->copy, thread, (*m)->tls_id) : 0;
        if (start > origin && start <= address) {
            owner = *m;
            origin = start;
        }
    }
    return owner ? name_static(owner, origin, address, true) : place_named("thread-local storage");
}

static char *function_at(module *m, uint64_t address)
{
    const module_symbol *symbol = m ? module_symbol_at(m, address, false) : NULL;
    return symbol ? demangle(symbol->name) : NULL;
}

static named_root name_local(names *n, uint32_t thread, uint64_t address)
{
    n->frames = n->frames ? n->frames : locals_unwind(&n->all, n->copy);
    const stack_frames *frames = &n->frames[thread];
    local_variable local = locals_find(&n->all, n->copy, frames, address);
    if (local.name)
        return variable_named(pl_format("%s()::%s", local.function, local.name), local.type,
                              local.offset);
    PL_AUTO char *function = NULL;
    PL_EACH (frame, *frames)
        if (!function && address >= frame->registers[STACK_POINTER] &&
            address < frame->caller_stack)
            function =
                function_at(modules_at(&n->all, frame->program_counter), frame->program_counter);
    PL_AUTO char *shortened = function_name_shorten(function ? function : "a thread");
    named_root root = { .kind = NAMED_PLACE, .text = pl_format("the stack of %s", shortened) };
    return root;
}

named_root names_root(names *n, const image_root *root, uint64_t address)
{
    module *m = modules_at(&n->all, address);
    switch (root->kind) {
    case ROOT_THREAD_LOCAL:
        return name_thread_local(n, &n->copy->system->threads.items[root->thread], address);
    case ROOT_STACK:
    case ROOT_REGISTERS:
        return name_local(n, root->thread, address);
    case ROOT_KERNEL:
        return place_named("epoll");
    default:
        return m ? name_static(m, m->bias, address, false) : place_named("mapped memory");
    }
}

/* What is constant was not copied, and is read from the process as it runs on. */
static bool read_constant(const names *n, uint64_t address, void *into, size_t size)
{
    const area *place = areas_find(&n->copy->system->areas, address);
    return place && place->readable && !place->writable && *place->name == '/' &&
           transport_read_memory(n->copy->system->pid, address, into,
                                 PL_MIN(size, place->end - address));
}

/* A virtual table follows the offset to the top of its object and a pointer to its type_info. Only
 * that is left in a stripped program, and only the symbol in one built without RTTI. */
static char *mangled_class_of(const names *n, module *m, uint64_t table)
{
    uint64_t header[2] = { 0 }, name;
    if (!read_constant(n, table - TABLE_HEADER_BYTES, header, sizeof header) || header[0])
        return NULL;
    const module_symbol *symbol = module_symbol_at(m, table, false);
    if (symbol)
        return pl_starts_with(symbol->name, "_ZTV") ? pl_strdup(symbol->name) : NULL;
    char text[LONGEST_CLASS_NAME] = "";
    if (!read_constant(n, header[1] + IMAGE_WORD, &name, sizeof name) ||
        !read_constant(n, name, text, sizeof text - 1))
        return NULL;
    return pl_format("_ZTV%s", text + (*text == '*'));
}

static const char *without_namespace(const char *name)
{
    const char *last = name;
    for (int nesting = 0; *name; name++) {
        nesting += (*name == '<') - (*name == '>');
        last = !nesting && pl_starts_with(name, "::") ? name + 2 : last;
    }
    return last;
}

char *names_class_of(names *n, uint64_t first_word, debug_type *type)
{
    static const char PREFIX[] = "vtable for ";
    module *m = first_word % IMAGE_WORD ? NULL : modules_at(&n->all, first_word);
    PL_AUTO char *mangled = m ? mangled_class_of(n, m, first_word) : NULL;
    PL_AUTO char *table = mangled ? demangle(mangled) : NULL;
    char *name = table && pl_starts_with(table, PREFIX) ? pl_strdup(table + strlen(PREFIX)) : NULL;
    if (name)
        *type = type_named(m, without_namespace(name));
    return name;
}

debug_type names_allocated_at(names *n, return_address frame)
{
    module *m = modules_named(&n->all, frame.module);
    PL_AUTO scope_list scopes = m ? module_scopes_at(m, frame.offset - 1) : (scope_list){ 0 };
    debug_type type = { 0 };
    PL_EACH (scope, scopes) {
        const char *name = dwarf_diename(scope);
        if (!type.entry && name && !strcmp(name, "allocate"))
            type = type_pointed_to(type_of_entry(m, scope));
    }
    return type;
}

char *names_function_at(names *n, return_address frame)
{
    module *m = modules_named(&n->all, frame.module);
    return m ? function_at(m, m->bias + frame.offset - 1) : NULL;
}
