#include "probes/heap/catalog.h"

#include <string.h>

#include "probes/heap/loader.h"
#include "store/base/text.h"
#include "store/model/runtime.h"

#define MAX_STACKS WIRE_MAX_STACKS
#define MAX_FRAMES_IN_ALL (8u << 20) /* beyond it, new stacks are cut short */
#define SHORTENED_DEPTH 32
#define MAX_LIBRARIES 256
#define MAX_TYPE_BYTES 200
#define MAX_PATH_BYTES 8192

static const char heap_family[] = "heap/";
static const char *const built_in[] = { "malloc", "mmap", "stacks", "fds", "gl", "vulkan", "shm" };

uint32_t name_list_add(name_list *list, const char *name, size_t limit)
{
    uint32_t number = pl_index_find(&list->index, name, strlen(name));
    if (number != PL_NONE || list->names.count >= limit)
        return number;
    pl_strings_add(&list->names, name);
    return pl_index_add(&list->index, name, strlen(name));
}

void name_list_clear(name_list *list)
{
    pl_index_clear(&list->index);
    pl_strings_clear(&list->names);
}

void catalog_open(catalog *known)
{
    *known = (catalog){ 0 };
    for (size_t i = 0; i < PL_COUNT(built_in); i++) {
        PL_AUTO char *series = pl_format("%s%s", heap_family, loader_heap_name(built_in[i]));
        name_list_add(&known->heaps, series, SIZE_MAX);
    }
}

void catalog_close(catalog *known)
{
    name_list_clear(&known->heaps);
    name_list_clear(&known->libraries);
    pl_index_clear(&known->module_index);
    pl_index_clear(&known->location_index);
    pl_index_clear(&known->stack_index);
    PL_EACH (module, known->modules) {
        free(module->path);
        free(module->build_id);
    }
    free(known->modules.items);
    free(known->locations.items);
    PL_EACH (frame, known->script_frames) {
        free(frame->function);
        free(frame->file);
    }
    free(known->script_frames.items);
    PL_EACH (stack, known->stacks)
        free(stack->type);
    free(known->stacks.items);
    free(known->retyped.items);
    free(known->stack_locations.items);
}

char *catalog_heap_series(const wire_heap *heap)
{
    char given[WIRE_NAME_SIZE + 1] = { 0 };
    memcpy(given, heap->name, WIRE_NAME_SIZE);
    PL_AUTO char *name = pl_text_line(given);
    bool taken = pl_name_position(name, built_in, PL_COUNT(built_in)) >= 0 ||
                 pl_runtime_of_heap(name) != PL_RUNTIMES;
    char *series = *name ? pl_format("%s%s%s", heap_family, taken ? "custom-" : "", name)
                         : pl_format("%scustom-%u", heap_family, heap->id);
    return series;
}

const char *catalog_heap_name(const catalog *known, uint32_t heap)
{
    return known->heaps.names.items[heap] + strlen(heap_family);
}

uint32_t catalog_heap(catalog *known, probed_process *process, uint32_t heap)
{
    static const uint32_t reported[WIRE_FIRST_CUSTOM_HEAP] = {
        [WIRE_HEAP_MMAP] = CATALOG_MMAP,
        [WIRE_HEAP_STACKS] = CATALOG_THREAD_STACKS,
        [WIRE_HEAP_DESCRIPTORS] = CATALOG_DESCRIPTORS,
        [WIRE_HEAP_GL] = CATALOG_GL,
        [WIRE_HEAP_VULKAN] = CATALOG_VULKAN,
    };
    if (heap == WIRE_HEAP_STACKS && process->header->flags & WIRE_SYSTEM_HEAPS)
        return PL_NONE; /* the kernel makes them */
    if (heap < WIRE_FIRST_CUSTOM_HEAP)
        return reported[heap] ? reported[heap] : PL_NONE;
    uint32_t changes = process->header->declarations;
    if (changes != process->declarations_read) /* a heap may have a new name */
        process->heaps.count = process->account_stacks.count = 0;
    process->declarations_read = changes;
    const wire_heap *shared = PROBED_ITEM(wire_heap, process, heaps, heap);
    if (!shared)
        return PL_NONE;
    uint32_t *number = heap_number_at(&process->heaps, heap);
    if (!*number) {
        PL_AUTO char *series = catalog_heap_series(shared);
        *number = name_list_add(&known->heaps, series, WIRE_MAX_HEAPS) + 1;
        known->lost_names |= !*number;
    }
    return *number - 1;
}

static bool is_runtime(const char *file)
{
    static const char *const runtimes[] = {
        "libc.so",      "libstdc++.so",   "libc++.so",   "libc++abi.so", "libgcc_s.so",
        "ld-linux",     "libjemalloc",    "libtcmalloc", "libmimalloc",  "ntdll.dll",
        "kernel32.dll", "kernelbase.dll", "ucrtbase",    "msvcr",        "msvcp",
        "vcruntime",    "libstdc++-",
    };
    for (size_t i = 0; i < PL_COUNT(runtimes); i++)
        if (!strncasecmp(file, runtimes[i], strlen(runtimes[i])))
            return true;
    return false;
}

static catalog_module describe_module(const char *path, const wire_module *module)
{
    pl_buffer build_id = { 0 };
    for (size_t i = 0; i < module->build_id_size && i < sizeof module->build_id; i++)
        pl_buffer_printf(&build_id, "%02x", module->build_id[i]);
    catalog_module described = { pl_copy(path, module->path_size), build_id.bytes, PL_NONE, false };
    if (pl_ends_with(described.path, " (deleted)"))
        *strrchr(described.path, ' ') = '\0';
    described.is_runtime = is_runtime(pl_file_name(described.path));
    return described;
}

uint32_t catalog_module_number(catalog *known, probed_process *process, uint32_t own_number)
{
    const wire_module *shared = PROBED_ITEM(wire_module, process, modules, own_number);
    uint32_t *number = heap_number_at(&process->modules, own_number);
    if (*number || !shared)
        return *number - 1;
    wire_module module = *shared;
    const char *path = probed_bytes(process, module.path, module.path_size);
    if (!path || module.path_size > MAX_PATH_BYTES)
        return PL_NONE;
    catalog_module described = describe_module(path, &module);
    char *own_path = loader_own_path(process->segment.pid, described.path);
    free(described.path);
    described.path = own_path;
    PL_AUTO char *key =
        pl_format("%s %s", described.build_id ? described.build_id : "", described.path);
    *number = pl_index_add(&known->module_index, key, strlen(key)) + 1;
    if (*number > known->modules.count) {
        PL_PUSH(known->modules, described);
    } else {
        free(described.path);
        free(described.build_id);
    }
    return *number - 1;
}

static heap_frame frame_of(catalog *known, probed_process *process, uint32_t location)
{
    const wire_location *shared = PROBED_ITEM(wire_location, process, locations, location);
    wire_location packed = shared && location != WIRE_GENERATED_CODE ? *shared : 0;
    uint32_t module =
        packed ? catalog_module_number(known, process, packed >> WIRE_MODULE_SHIFT) : PL_NONE;
    return (heap_frame){ module, module == PL_NONE ? 0 : packed % (1ull << WIRE_MODULE_SHIFT) };
}

static uint32_t location_number(catalog *known, probed_process *process, uint32_t location)
{
    location %= WIRE_MAX_LOCATIONS;
    uint32_t *number = heap_number_at(&process->locations, location);
    if (!*number) {
        heap_frame frame = frame_of(known, process, location);
        uint64_t key[] = { frame.module, frame.offset };
        *number = pl_index_add(&known->location_index, key, sizeof key) + 1;
        if (*number > known->locations.count)
            PL_PUSH(known->locations, frame);
    }
    return *number - 1;
}

/* Copies a stack's own location numbers, and returns how many there are. */
static uint32_t read_stack(const probed_process *process, uint32_t stack, uint32_t *locations)
{
    const wire_stack *shared = PROBED_ITEM(wire_stack, process, stacks, stack);
    uint32_t depth = shared ? shared->depth : 0;
    const void *bytes = depth && depth <= HEAP_MAX_FRAMES
                            ? probed_bytes(process, shared->locations, depth * sizeof *locations)
                            : NULL;
    if (!bytes)
        return 0;
    memcpy(locations, bytes, depth * sizeof *locations);
    return depth;
}

uint32_t catalog_add_stack(catalog *known, uint32_t heap, const uint32_t *locations, uint32_t depth)
{
    uint64_t key =
        pl_hash(pl_hash(PL_HASH_START, &heap, sizeof heap), locations, depth * sizeof *locations);
    uint32_t room = known->stacks.count >= MAX_STACKS                   ? 0
                    : known->stack_locations.count >= MAX_FRAMES_IN_ALL ? SHORTENED_DEPTH
                                                                        : depth;
    if (depth > room && pl_index_find(&known->stack_index, &key, sizeof key) == PL_NONE) {
        known->lost_stacks = true;
        return catalog_add_stack(known, heap, locations, room);
    }
    uint32_t number = pl_index_add(&known->stack_index, &key, sizeof key);
    if (number == known->stacks.count) {
        PL_PUSH(known->stacks, (catalog_stack){ heap, known->stack_locations.count, depth, NULL });
        for (uint32_t i = 0; i < depth; i++)
            PL_PUSH(known->stack_locations, locations[i]);
    }
    return number;
}

uint32_t catalog_add_frameless(catalog *known, uint32_t heap)
{
    uint32_t number = known->stacks.count; /* shorter than any other key */
    PL_PUSH(known->stacks, (catalog_stack){ .heap = heap });
    return pl_index_add(&known->stack_index, &number, sizeof number);
}

void catalog_set_type(catalog *known, uint32_t stack, const char *type)
{
    char *clean = pl_text_line(type), **kept = &known->stacks.items[stack].type;
    clean[pl_text_fit(clean, MAX_TYPE_BYTES)] = '\0';
    if (!*kept || strcmp(*kept, clean) != 0)
        PL_PUSH(known->retyped, stack);
    free(*kept);
    *kept = clean;
}

uint32_t catalog_stack_in(catalog *known, probed_process *process, uint32_t heap, uint32_t stack)
{
    uint32_t locations[HEAP_MAX_FRAMES] = { 0 };
    uint32_t depth = read_stack(process, stack, locations);
    for (uint32_t i = 0; i < depth; i++)
        locations[i] = location_number(known, process, locations[i]);
    return catalog_add_stack(known, heap, locations, depth);
}

uint32_t catalog_heap_of_stack(catalog *known, probed_process *process, uint32_t stack)
{
    const wire_stack *shared = PROBED_ITEM(wire_stack, process, stacks, stack);
    uint32_t own = shared ? shared->heap : 0;
    uint32_t heap = own >= WIRE_FIRST_CUSTOM_HEAP ? catalog_heap(known, process, own) : PL_NONE;
    return heap == PL_NONE ? CATALOG_MALLOC : heap;
}

uint32_t catalog_malloc_stack(catalog *known, probed_process *process, uint32_t stack)
{
    uint32_t *number = heap_number_at(&process->malloc_stacks, stack);
    if (!*number)
        *number =
            catalog_stack_in(known, process, catalog_heap_of_stack(known, process, stack), stack) +
            1;
    return *number - 1;
}

uint32_t catalog_account_stack(catalog *known, probed_process *process, uint32_t account)
{
    const wire_account *shared = PROBED_ITEM(wire_account, process, accounts, account);
    uint32_t heap = shared ? catalog_heap(known, process, shared->heap) : PL_NONE;
    if (heap == PL_NONE)
        return PL_NONE;
    uint32_t *number = heap_number_at(&process->account_stacks, account);
    if (*number)
        return *number - 1;
    static const char *const kinds[] = { [WIRE_TEXTURE] = "texture",
                                         [WIRE_BUFFER] = "buffer",
                                         [WIRE_RENDERBUFFER] = "renderbuffer",
                                         [WIRE_DEVICE_MEMORY] = "device memory",
                                         [WIRE_EVENT] = "event",
                                         [WIRE_MUTEX] = "mutex",
                                         [WIRE_SEMAPHORE] = "semaphore",
                                         [WIRE_TIMER] = "timer",
                                         [WIRE_SECTION] = "section",
                                         [WIRE_FILE] = "file",
                                         [WIRE_KEY] = "key",
                                         [WIRE_THREAD] = "thread",
                                         [WIRE_PROCESS] = "process",
                                         [WIRE_JOB] = "job",
                                         [WIRE_COMPLETION_PORT] = "completion port",
                                         [WIRE_TOKEN] = "token" };
    uint32_t kind = shared->kind;
    *number = catalog_stack_in(known, process, heap, shared->stack) + 1;
    if (kind && kind < PL_COUNT(kinds))
        catalog_set_type(known, *number - 1, kinds[kind]);
    return *number - 1;
}

/* The first module past the runtime libraries; the innermost, if they asked for themselves. */
static uint32_t asking_module(catalog *known, probed_process *process, uint32_t stack)
{
    uint32_t locations[HEAP_MAX_FRAMES], innermost = PL_NONE;
    uint32_t depth = read_stack(process, stack, locations);
    for (uint32_t i = 0; i < depth; i++) {
        uint32_t module = frame_of(known, process, locations[i]).module;
        if (module != PL_NONE && !known->modules.items[module].is_runtime)
            return module;
        if (innermost == PL_NONE)
            innermost = module;
    }
    return innermost;
}

uint32_t catalog_library(catalog *known, probed_process *process, uint32_t stack)
{
    stack %= WIRE_MAX_STACKS;
    uint32_t *owner = heap_number_at(&process->owners, stack);
    if (!*owner)
        *owner = asking_module(known, process, stack) + 1;
    if (!*owner)
        return PL_NONE;
    catalog_module *module = &known->modules.items[*owner - 1];
    if (module->library == PL_NONE && known->libraries.names.count < MAX_LIBRARIES) {
        PL_AUTO char *name = pl_text_line(pl_file_name(module->path));
        PL_AUTO char *series = pl_format("library/%s", name);
        module->library = name_list_add(&known->libraries, series, MAX_LIBRARIES);
    }
    return module->library;
}
