#include "probes/preload/modules.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes/preload/private_pages.h"
#include "probes/preload/segment.h"

typedef struct {
    loaded_object object;
    uint32_t number;
} loaded_module;

static PER_PROCESS loaded_module *loaded;
static PER_PROCESS size_t loaded_count;
static PER_PROCESS char path[2 * PATH_MAX]; /* not on the stack, which may be a coroutine's */

bool modules_locate(uintptr_t address, loaded_object *object)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *object =
        (loaded_object){ (uintptr_t)found.dlfo_map_start, (uintptr_t)found.dlfo_map_end,
                         found.dlfo_link_map->l_addr, found.dlfo_eh_frame, found.dlfo_link_map };
    return true;
}

static size_t find_path(const struct link_map *map)
{
    if (!map->l_name[0]) {
        ssize_t length = readlink("/proc/self/exe", path, PATH_MAX);
        return length < 0 ? 0 : length;
    }
    long length = map->l_name[0] == '/' ? 0 : syscall(SYS_getcwd, path, PATH_MAX);
    if (length > 0)
        path[length - 1] = '/';
    else
        length = 0;
    size_t name_length = strnlen(map->l_name, PATH_MAX);
    memcpy(path + length, map->l_name, name_length);
    return length + name_length;
}

static void find_build_id_in(const char *notes, const Elf64_Phdr *segment, wire_module *module)
{
    size_t padding = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= segment->p_filesz;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
        size_t content = (at + sizeof *note + note->n_namesz + padding) & ~padding;
        at = (content + note->n_descsz + padding) & ~padding;
        if (at <= segment->p_filesz && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
            !memcmp(note + 1, "GNU", 4) && note->n_descsz <= sizeof module->build_id) {
            module->build_id_size = note->n_descsz;
            memcpy(module->build_id, notes + content, note->n_descsz);
        }
    }
}

static void find_build_id(const loaded_object *object, wire_module *module)
{
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)object->start;
    if (memcmp(file->e_ident, ELFMAG, SELFMAG) != 0 ||
        file->e_phoff + file->e_phnum * sizeof(Elf64_Phdr) > WIRE_PAGE)
        return;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)((const char *)file + file->e_phoff);
    for (const Elf64_Phdr *segment = segments; segment < segments + file->e_phnum; segment++) {
        const char *notes = (const char *)(object->bias + segment->p_vaddr);
        if (segment->p_type == PT_NOTE && notes >= (const char *)file &&
            notes + segment->p_filesz <= (const char *)object->end)
            find_build_id_in(notes, segment, module);
    }
}

static bool describe(const loaded_object *object, uint32_t *number)
{
    wire_module module = {
        .path_size = find_path(object->handle),
        .address = object->start,
    };
    find_build_id(object, &module);
    return segment_number_module(&module, path, number);
}

static bool is_object(const loaded_module *module, const loaded_object *object)
{
    return module->object.start == object->start && module->object.end == object->end &&
           module->object.handle == object->handle;
}

bool modules_number(const loaded_object *object, uint32_t *number)
{
    for (size_t i = 0; i < loaded_count; i++) {
        *number = loaded[i].number;
        if (is_object(&loaded[i], object))
            return true;
    }
    if (!loaded)
        loaded = pages_reserve(WIRE_MAX_MODULES * sizeof *loaded);
    if (!loaded || loaded_count == WIRE_MAX_MODULES || !describe(object, number))
        return false;
    pages_count_if_untouched(&loaded[loaded_count]);
    loaded[loaded_count++] = (loaded_module){ *object, *number };
    return true;
}

bool modules_next_unloaded(uintptr_t *start, uintptr_t *end)
{
    for (size_t i = 0; i < loaded_count; i++) {
        loaded_object object;
        if (!modules_locate(loaded[i].object.start, &object) || !is_object(&loaded[i], &object)) {
            *start = loaded[i].object.start;
            *end = loaded[i].object.end;
            loaded[i] = loaded[--loaded_count];
            return true;
        }
    }
    return false;
}
