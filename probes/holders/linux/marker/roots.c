/* Roots are all of the copy but the allocator's own memory and the dead part of each stack. */
#include <unistd.h>

#include "probes/holders/linux/marker/process_image.h"
#include "store/base/os/files.h"
#include "store/base/text.h"

#define GLIBC_ARENA_BYTES (64u << 20) /* their size at most, and their alignment */
#define STATIC_TLS_BYTES (16u << 20)  /* at most, around a thread's pointer */

enum { MOST_TLS_MODULES = 1024, TLS_ENTRY_BYTES = 16 };

static void note_region(void *context, const wire_block *block)
{
    process_image *system = context;
    address_range range = { block->address, block->address + block->size };
    if (block->heap == WIRE_HEAP_ALLOCATOR)
        PL_PUSH(system->allocator, range);
    else if (block->heap == WIRE_HEAP_MMAP)
        PL_PUSH(system->mapped, range);
}

/* A server may keep its only pointer to a connection in epoll. */
static void note_epoll_data(process_image *system)
{
    char path[64], target[32];
    snprintf(path, sizeof path, "/proc/%d/fd", system->pid);
    pl_strings numbers = { 0 };
    os_list_folder(path, &numbers);
    PL_EACH (number, numbers) {
        static const char EPOLL[] = "anon_inode:[eventpoll]";
        snprintf(path, sizeof path, "/proc/%d/fd/%s", system->pid, *number);
        if (readlink(path, target, sizeof target) != sizeof EPOLL - 1 ||
            memcmp(target, EPOLL, sizeof EPOLL - 1) != 0)
            continue;
        snprintf(path, sizeof path, "/proc/%d/fdinfo/%s", system->pid, *number);
        FILE *file = fopen(path, "re");
        for (char line[256], *data; file && fgets(line, sizeof line, file);)
            if ((data = strstr(line, "data:")))
                PL_PUSH(system->kernel_words, strtoull(data + strlen("data:"), NULL, 16));
        if (file)
            fclose(file);
    }
    pl_strings_clear(&numbers);
}

void roots_note(const probed_process *process, process_image *system)
{
    probed_visit_blocks(process, note_region, system);
    note_epoll_data(system);
}

/* glibc's table of them has its length in the entry before its first. */
uint64_t roots_thread_locals(const image *copy, const stopped_thread *thread, size_t module)
{
    uint64_t table = image_word_at(copy, thread->thread_pointer + THREAD_TABLE_OFFSET);
    return module <= image_word_at(copy, table - TLS_ENTRY_BYTES)
               ? image_word_at(copy, table + module * TLS_ENTRY_BYTES)
               : 0;
}

static void add_thread_locals(image *copy, size_t number)
{
    const stopped_thread *thread = &copy->system->threads.items[number];
    const area *home = areas_find(&copy->system->areas, thread->thread_pointer);
    uint64_t lowest = thread->thread_pointer;
    for (size_t module = 1; home && module < MOST_TLS_MODULES; module++) {
        uint64_t start = roots_thread_locals(copy, thread, module);
        if (start >= home->start && thread->thread_pointer - start < STATIC_TLS_BYTES)
            lowest = PL_MIN(lowest, start);
    }
    image_add_root(copy, ROOT_THREAD_LOCAL, lowest, thread->thread_pointer, number);
}

/* Where the rest of the area begins. A fiber's stack may share its area with anything, so only a
 * thread's own is known to be dead beneath the stack pointer. */
static uint64_t add_stack(image *copy, const area *place)
{
    const process_image *system = copy->system;
    bool is_guarded =
        place > system->areas.items && place[-1].end == place->start && !place[-1].readable;
    PL_EACH (thread, system->threads) {
        uint64_t top = thread->registers[STACK_POINTER] & -IMAGE_WORD,
                 pointer = thread->thread_pointer;
        bool is_first = !strcmp(place->name, "[stack]");
        if (top < place->start || top >= place->end ||
            !(is_first || (is_guarded && pointer > top && pointer < place->end)))
            continue;
        uint64_t end = is_first ? place->end : pointer;
        image_add_root(copy, ROOT_STACK, PL_MAX(place->start, top - RED_ZONE_BYTES), end,
                       (size_t)(thread - system->threads.items));
        return end;
    }
    return place->start;
}

static bool is_glibc_arena(const image *copy, const area *place)
{
    uint64_t arena = image_word_at(copy, place->start);
    uint64_t size = image_word_at(copy, place->start + 2 * IMAGE_WORD);
    return !*place->name && place->start % GLIBC_ARENA_BYTES == 0 && arena &&
           arena % GLIBC_ARENA_BYTES < 8 * IMAGE_WORD && size && size <= place->end - place->start;
}

static void add_mapping_outside(image *copy, uint64_t start, uint64_t end,
                                const address_ranges *holes)
{
    PL_EACH (hole, *holes)
        if (hole->start < end && hole->end > start) {
            image_add_root(copy, ROOT_MAPPING, start, hole->start, 0);
            start = hole->end;
        }
    image_add_root(copy, ROOT_MAPPING, start, end, 0);
}

/* What a child inherited is known only in the main heap. Elsewhere, all that is not a block counts.
 */
static void add_glibc_heap(image *copy, const area *place, uint32_t flags)
{
    if (flags & WIRE_FORKED)
        image_add_root(copy, ROOT_MAPPING, inherited_add_blocks(copy, place), place->end, 0);
    PL_EACH (range, copy->system->mapped)
        if (range->start >= place->start && range->start < place->end)
            image_add_root(copy, ROOT_MAPPING, range->start, range->end, 0);
}

static void add_area(image *copy, const area *place, uint32_t flags)
{
    const process_image *system = copy->system;
    const area *file = place; /* zeroed data follows a module's other data, without a name */
    if (!*place->name && place > system->areas.items && place[-1].end == place->start &&
        place[-1].writable)
        file = place - 1;
    const char *module = *file->name == '/' && !file->shared ? pl_file_name(file->name) : NULL;
    bool glibc = flags & WIRE_GLIBC_MALLOC;
    uint64_t start = add_stack(copy, place);
    if (glibc && !strcmp(place->name, "[heap]"))
        return add_glibc_heap(copy, place, flags);
    if (glibc && !(flags & WIRE_INHERITS_ARENAS) && is_glibc_arena(copy, place))
        start += PL_MIN(GLIBC_ARENA_BYTES, place->end - start);
    if (module)
        image_add_root(copy,
                       glibc && pl_starts_with(module, "libc.so") ? ROOT_ALLOCATOR : ROOT_STATIC,
                       start, place->end, 0);
    else
        add_mapping_outside(copy, start, place->end,
                            flags & WIRE_FORKED ? &(address_ranges){ 0 } : &system->allocator);
}

static int by_start(const void *a, const void *b)
{
    return PL_ORDER(((const address_range *)a)->start, ((const address_range *)b)->start);
}

void roots_find(const probed_process *process, image *copy)
{
    process_image *system = copy->system;
    PL_SORT(system->allocator, by_start);
    for (size_t i = 0; i < system->threads.count; i++)
        add_thread_locals(copy, i);
    PL_EACH (place, system->areas)
        add_area(copy, place, process->header->flags);
    for (size_t i = 0; i < system->threads.count; i++)
        image_add_words(copy, ROOT_REGISTERS, system->threads.items[i].registers,
                        THREAD_REGISTERS + VECTOR_WORDS, i);
    image_add_words(copy, ROOT_KERNEL, system->kernel_words.items, system->kernel_words.count, 0);
}
