#include "probes/preload/private_pages.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes/preload/segment.h"

#define FIRST_RANGE_BYTES (8u << 20)
#define MAX_RANGES 4096

extern char per_process_start[], per_process_end[]; /* from per_process.ld */

typedef struct {
    char *start;
    size_t size;
} range;

static PER_PROCESS char *unused;
static PER_PROCESS size_t unused_bytes, range_bytes;
static PER_PROCESS range ranges[MAX_RANGES];
static PER_PROCESS size_t range_count;
static PER_PROCESS bool must_unlock;

static size_t whole_pages(size_t size)
{
    size_t page = getpagesize();
    return (size + page - 1) / page * page;
}

/* A guard page keeps the kernel from merging ranges, so that each is exactly two mappings. */
static bool map_range(size_t size)
{
    size_t total = size + getpagesize();
    if (range_count == MAX_RANGES)
        return false;
    char *start = (char *)syscall(SYS_mmap, NULL, total, PROT_NONE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
    if (start == MAP_FAILED)
        return false;
    if (must_unlock)
        munlock(start, total);
    madvise(start, total, MADV_DONTFORK);
    madvise(start, total, MADV_NOHUGEPAGE);
    if (syscall(SYS_mprotect, start, size, PROT_READ | PROT_WRITE) != 0) {
        syscall(SYS_munmap, start, total);
        return false;
    }
    ranges[range_count++] = (range){ start, total };
    probe_header->virtual_bytes += total;
    probe_header->mappings += 2;
    unused = start;
    unused_bytes = size;
    return true;
}

void *pages_reserve(size_t size)
{
    size = whole_pages(size);
    if (size > unused_bytes) {
        range_bytes = range_bytes ? 2 * range_bytes : FIRST_RANGE_BYTES;
        if (range_bytes > segment_size() / 2) /* which follows any limit on address space */
            range_bytes = segment_size() / 2;
        int error = errno;
        bool mapped = (range_bytes > size && map_range(range_bytes)) || map_range(size);
        errno = error;
        if (!mapped)
            return NULL;
    }
    unused += size;
    unused_bytes -= size;
    return unused - size;
}

void *pages_take(size_t size)
{
    size = whole_pages(size);
    void *pages = pages_reserve(size);
    if (!pages)
        return NULL;
    int error = errno;
    if (madvise(pages, size, MADV_POPULATE_WRITE) != 0) /* since Linux 5.14 */
        memset(pages, 0, size);
    errno = error;
    probe_header->private_bytes += size;
    return pages;
}

void pages_discard(void *pages, size_t size)
{
    int error = errno;
    size = whole_pages(size);
    if (pages && madvise(pages, size, MADV_DONTNEED) == 0)
        probe_header->private_bytes -= size;
    errno = error;
}

void pages_count_if_untouched(const void *address)
{
    size_t size = getpagesize();
    const char *page = (const char *)address - (uintptr_t)address % size;
    if (!page[0] && !memcmp(page, page + 1, size - 1))
        probe_header->private_bytes += size;
}

static bool is_within(uintptr_t address, const void *start, size_t size)
{
    return address - (uintptr_t)start < size;
}

bool pages_are_own(uintptr_t address)
{
    bool own = is_within(address, probe_header, segment_size()) ||
               is_within(address, per_process_start, per_process_end - per_process_start);
    for (size_t i = 0; i < range_count; i++)
        own |= is_within(address, ranges[i].start, ranges[i].size);
    return own;
}

void pages_stay_unlocked(void)
{
    must_unlock = true;
}

static void unmap(char *start, size_t size)
{
    if (syscall(SYS_munmap, start, size) == 0)
        probe_header->virtual_bytes -= size;
}

void pages_unmap_all(void *variable, size_t size)
{
    for (size_t i = 0; i < range_count; i++)
        unmap(ranges[i].start, ranges[i].size);
    probe_header->mappings -= 2 * range_count;
    probe_header->private_bytes = range_count = 0;
    char *first_page = (char *)whole_pages((uintptr_t)variable);
    unmap(first_page, whole_pages(size) - 2 * getpagesize());
}
