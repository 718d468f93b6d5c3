/* A process's mappings, and the pages in them that can hold a pointer to a block. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "probes/heap/linux/mappings.h"
#include "probes/holders/linux/marker/process_image.h"
#include "store/base/text.h"

/* Bits of /proc/PID/pagemap. */
#define PAGE_PRESENT (1ull << 63)
#define PAGE_SWAPPED (1ull << 62)
#define PAGE_OF_FILE (1ull << 61)

#define LARGEST_AREA_BYTES (256ull << 30) /* its pagemap alone takes a second to read */

bool areas_read(pid_t pid, areas *list, pl_error *err)
{
    PL_EACH (old, *list)
        free(old->name);
    list->count = 0;
    mappings maps;
    if (!mappings_open(&maps, pid))
        return pl_fail_errno(err, errno, "list its mappings");
    while (mappings_next(&maps)) {
        const char *modes = strchr(maps.line, ' ') + 1;
        PL_PUSH(*list,
                (area){ maps.start, maps.end, strtoull(modes + 4, NULL, 16), modes[0] == 'r',
                        modes[1] == 'w', modes[2] == 'x', modes[3] == 's', pl_strdup(maps.name) });
    }
    mappings_close(&maps);
    return list->count || pl_fail(err, "it has ended");
}

const area *areas_find(const areas *list, uint64_t address)
{
    size_t low = PL_PARTITION_POINT(each, *list, each->end <= address);
    return low < list->count && list->items[low].start <= address ? &list->items[low] : NULL;
}

/* By area: whether it holds the shadow, whose keys would look like pointers. */
static bool *find_shadow(const probed_process *process, const process_image *system)
{
    enum { MOST_BATCHES = 1 << 20 };
    bool *is_shadow = pl_alloc(system->areas.count, sizeof *is_shadow);
    uint64_t batch = process->header->newest_batch;
    for (size_t count = 0; batch && count < MOST_BATCHES; count++) {
        const area *place = areas_find(&system->areas, batch);
        if (!place || !transport_read_memory(system->pid, batch, &batch, sizeof batch))
            break;
        is_shadow[place - system->areas.items] = true;
    }
    return is_shadow;
}

/* A device's mapping may not bear reading. */
static bool may_hold_pointers(const area *place, const probed_process *process)
{
    const char *name = place->name;
    bool is_device = (pl_starts_with(name, "/dev/") && !pl_starts_with(name, "/dev/zero") &&
                      !pl_starts_with(name, "/dev/shm/")) ||
                     pl_starts_with(name, "/sys/") || pl_starts_with(name, "/dmabuf");
    if (!place->readable || is_device || pl_starts_with(name, "[v"))
        return false;
    bool is_segment = pl_starts_with(name, "/SYSV") &&
                      place->end - place->start - process->segment.size < (uint64_t)getpagesize();
    return !place->shared || (place->writable && *name == '/' && !is_segment);
}

static bool add_written_pages(image *copy, const area *place, int pagemap, pl_error *err)
{
    static uint64_t entries[8192];
    const uint64_t page = (uint64_t)getpagesize();
    for (uint64_t at = place->start; at < place->end;) {
        size_t wanted = PL_MIN((place->end - at) / page, PL_COUNT(entries));
        ssize_t size =
            pread(pagemap, entries, wanted * sizeof *entries, (off_t)(at / page * sizeof *entries));
        if (size <= 0)
            return pl_fail(err, "it has ended");
        for (size_t i = 0; i < (size_t)size / sizeof *entries; i++, at += page) {
            if (!(entries[i] & (PAGE_PRESENT | PAGE_SWAPPED)) ||
                (entries[i] & PAGE_OF_FILE && !place->shared))
                continue;
            if (copy->runs.count && PL_LAST(copy->runs).end == at)
                PL_LAST(copy->runs).end += page;
            else
                PL_PUSH(copy->runs, (image_run){ at, at + page, NULL });
        }
    }
    return true;
}

bool areas_find_written(const probed_process *process, image *copy, pl_error *err)
{
    const process_image *system = copy->system;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/pagemap", system->pid);
    int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    if (pagemap < 0)
        return pl_fail_errno(err, errno, "list its pages");
    bool *is_shadow = find_shadow(process, system), ok = true;
    copy->runs.count = 0;
    PL_EACH (place, system->areas) {
        if (!ok || is_shadow[place - system->areas.items] || !may_hold_pointers(place, process))
            continue;
        ok = place->end - place->start > LARGEST_AREA_BYTES
                 ? pl_fail(err, "it has a mapping of more than %s",
                           pl_bytes(LARGEST_AREA_BYTES).text)
                 : add_written_pages(copy, place, pagemap, err);
    }
    free(is_shadow);
    close(pagemap);
    return ok;
}
