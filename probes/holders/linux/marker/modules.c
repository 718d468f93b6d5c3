#include "probes/holders/linux/marker/modules.h"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include "probes/symbols/linux/reader/debug_files.h"
#include "store/base/text.h"

static const char DELETED[] = " (deleted)";

/* libdwfl asks again for a shared debug file, which libdw then finds by itself. */
static int find_debug_file(Dwfl_Module *handle, void **context, const char *name, Dwarf_Addr base,
                           const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)name, (void)base, (void)file, (void)link, (void)checksum;
    module *m = *context;
    if (m->sought_debug_file)
        return -1;
    m->sought_debug_file = true;
    const unsigned char *bits;
    PL_AUTO pl_buffer id = { 0 };
    pl_buffer_add_text(&id, "");
    for (int i = 0, size = dwfl_module_build_id(handle, &bits, &(GElf_Addr){ 0 }); i < size; i++)
        pl_buffer_printf(&id, "%02x", bits[i]);
    module_files files =
        module_files_find(&(wanted_module){ m->path, id.bytes, m->fd, (char *[]){ NULL } });
    *found = pl_strdup(files.debug_path);
    module_files_close(&files);
    return *found ? open(*found, O_RDONLY | O_CLOEXEC) : -1;
}

/* As the process sees it. Of files that were replaced, only the program itself can still be had. */
static int open_mapped_file(pid_t pid, const char *name)
{
    PL_AUTO char *link = pl_format("/proc/%d/exe", pid),
                 *path = pl_format("/proc/%d/root%s", pid, name);
    char program[4096] = "";
    bool is_program = readlink(link, program, sizeof program - 1) > 0 && !strcmp(program, name);
    int fd = open(is_program ? link : path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd;
}

static bool has_code(const areas *list, const area *first)
{
    for (const area *place = first;
         place < list->items + list->count && !strcmp(place->name, first->name); place++)
        if (place->executable)
            return true;
    return false;
}

static void add_module(modules *all, pid_t pid, const area *first)
{
    module m = { .fd = open_mapped_file(pid, first->name) };
    if (m.fd < 0 || !(m.handle = dwfl_report_elf(all->dwfl, first->name, first->name, dup(m.fd),
                                                 first->start, false)))
        return;
    m.path = pl_copy(first->name, strlen(first->name) -
                                      (pl_ends_with(first->name, DELETED) ? strlen(DELETED) : 0));
    dwfl_module_getelf(m.handle, &m.bias);
    void **context;
    dwfl_module_info(m.handle, &context, NULL, NULL, NULL, NULL, NULL, NULL);
    *context = pl_copy(&m, sizeof m);
    PL_PUSH(all->list, *context);
}

static bool find_segment(const module *m, uint32_t type, GElf_Phdr *header)
{
    Elf *elf = dwfl_module_getelf(m->handle, &(GElf_Addr){ 0 });
    for (int i = 0; gelf_getphdr(elf, i, header); i++)
        if (header->p_type == type)
            return true;
    return false;
}

/* The loader's list of modules, which it leaves in the program's DT_DEBUG; or 0. */
static uint64_t first_link(const modules *all, const image *copy)
{
    GElf_Phdr dynamic;
    PL_EACH (m, all->list)
        for (uint64_t at = 0, size = find_segment(*m, PT_DYNAMIC, &dynamic) ? dynamic.p_memsz : 0;
             at < size; at += sizeof(Elf64_Dyn)) {
            uint64_t entry = (*m)->bias + dynamic.p_vaddr + at,
                     value = image_word_at(copy, entry + IMAGE_WORD);
            if (image_word_at(copy, entry) == DT_DEBUG && value)
                return image_word_at(copy, value + offsetof(struct r_debug, r_map));
        }
    return 0;
}

/* The loader numbers those that have thread-local storage as it loads them. */
static void number_thread_locals(const modules *all, const image *copy)
{
    size_t id = 0, count = 0;
    for (uint64_t link = first_link(all, copy); link && count++ < WIRE_MAX_MODULES;
         link = image_word_at(copy, link + offsetof(struct link_map, l_next))) {
        module *m = modules_at(all, image_word_at(copy, link + offsetof(struct link_map, l_ld)));
        if (m && find_segment(m, PT_TLS, &(GElf_Phdr){ 0 }))
            m->tls_id = ++id;
    }
}

modules modules_open(const image *copy)
{
    static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_debug_file };
    const process_image *system = copy->system;
    modules all = { .dwfl = dwfl_begin(&callbacks) };
    PL_EACH (place, system->areas)
        if (*place->name == '/' && !place->file_offset && !place->shared &&
            has_code(&system->areas, place))
            add_module(&all, system->pid, place);
    dwfl_report_end(all.dwfl, NULL, NULL);
    number_thread_locals(&all, copy);
    return all;
}

module *modules_at(const modules *all, uint64_t address)
{
    Dwarf_Addr start, end;
    PL_EACH (m, all->list)
        if (dwfl_module_info((*m)->handle, NULL, &start, &end, NULL, NULL, NULL, NULL) &&
            address >= start && address < end)
            return *m;
    return NULL;
}

module *modules_named(const modules *all, const char *path)
{
    PL_EACH (m, all->list)
        if (path && !strcmp((*m)->path, path))
            return *m;
    return NULL;
}

/* Of aliases the last counts, and environ says more than __environ. */
static int by_start(const void *a, const void *b)
{
    const module_symbol *x = a, *y = b;
    return x->start != y->start ? PL_ORDER(x->start, y->start)
                                : PL_ORDER(strspn(y->name, "_"), strspn(x->name, "_"));
}

static void read_symbols(module *m)
{
    m->has_symbols = true;
    for (int i = 1, count = dwfl_module_getsymtab(m->handle); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(m->handle, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || !symbol.st_size || symbol.st_shndx == SHN_UNDEF)
            continue;
        if (GELF_ST_TYPE(symbol.st_info) == STT_TLS)
            PL_PUSH(m->thread_symbols,
                    (module_symbol){ symbol.st_value, symbol.st_value + symbol.st_size, name });
        else
            PL_PUSH(m->symbols, (module_symbol){ address, address + symbol.st_size, name });
    }
    PL_SORT(m->symbols, by_start);
    PL_SORT(m->thread_symbols, by_start);
}

const module_symbol *module_symbol_at(module *m, uint64_t address, bool thread_local)
{
    if (!m->has_symbols)
        read_symbols(m);
    const module_symbols *list = thread_local ? &m->thread_symbols : &m->symbols;
    const module_symbol *symbol = list->items;
    for (size_t count = list->count; count > 1; count -= count / 2)
        symbol += symbol[count / 2].start <= address ? count / 2 : 0;
    return symbol && address >= symbol->start && address < symbol->end ? symbol : NULL;
}
