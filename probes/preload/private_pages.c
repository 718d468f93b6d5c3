#include "probes/preload/private_pages.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes/preload/segment.h"

#define FIRST_RANGE_BYTES (8u << 20)

static PER_PROCESS char *unused;
static PER_PROCESS size_t unused_bytes, range_bytes;

static size_t whole_pages(size_t size)
{
    size_t page = getpagesize();
    return (size + page - 1) / page * page;
}

/* A guard page keeps the kernel from merging ranges, so that each is exactly two mappings. */
static bool map_range(size_t size)
{
    size_t total = size + getpagesize();
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    char *range = (char *)syscall(SYS_mmap, NULL, total, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
    if (range == MAP_FAILED)
        return false;
    madvise(range, total, MADV_DONTFORK);
    madvise(range, total, MADV_NOHUGEPAGE);
    mprotect(range + size, total - size, PROT_NONE);
    probe_header->virtual_bytes += total;
    probe_header->mappings += 2;
    unused = range;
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
        bool mapped = map_range(size > range_bytes ? size : range_bytes);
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
