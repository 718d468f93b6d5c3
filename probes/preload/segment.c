#include "probes/preload/segment.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LARGEST_BYTES (256u << 20)
#define SHARE_OF_ADDRESS_LIMIT 16

/* Only the open part can be touched, so that mlockall and core dumps leave the rest alone. */
static PER_PROCESS size_t mapped_bytes, open_bytes, used_bytes;

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static size_t size_within(uint64_t address_space_bytes)
{
    size_t size = LARGEST_BYTES;
    while (size > WIRE_SMALLEST_SEGMENT && size > address_space_bytes / SHARE_OF_ADDRESS_LIMIT)
        size /= 2;
    return size;
}

/* A target with thousands of processes must leave some of the machine's segments to others. */
static bool segments_are_plentiful(void)
{
    struct shminfo limits;
    struct shm_info use;
    return shmctl(0, IPC_INFO, (struct shmid_ds *)&limits) >= 0 &&
           shmctl(0, SHM_INFO, (struct shmid_ds *)&use) >= 0 &&
           (unsigned long)use.used_ids < limits.shmmni / 2;
}

static void *attach_new(size_t size)
{
    sigset_t all, before; /* a signal that ended the process here would leave the segment behind */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int id = shmget(IPC_PRIVATE, size - WIRE_SIZE_MARK, 0600 | SHM_NORESERVE);
    void *segment = id < 0 ? MAP_FAILED : shmat(id, NULL, 0);
    if (id >= 0)
        shmctl(id, IPC_RMID, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return segment == MAP_FAILED ? NULL : segment;
}

bool segment_create(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || !segments_are_plentiful())
        return false;
    size_t size = size_within(limit.rlim_cur);
    void *segment;
    while (!(segment = attach_new(size)))
        if ((size /= 2) < WIRE_SMALLEST_SEGMENT)
            return false;
    open_bytes = getpagesize();
    madvise(segment, size, MADV_DONTFORK);
    madvise(segment, size, MADV_NOHUGEPAGE);
    syscall(SYS_mprotect, (char *)segment + open_bytes, size - open_bytes, PROT_NONE);
    mapped_bytes = size;
    used_bytes = sizeof(wire_header);
    probe_header = segment;
    probe_header->shared_bytes = open_bytes;
    probe_header->virtual_bytes = size;
    probe_header->mappings = 2;
    return true;
}

void segment_fit_limit(uint64_t address_space_bytes)
{
    size_t size = size_within(address_space_bytes);
    if (size <= open_bytes)
        size = open_bytes + getpagesize();
    if (size < mapped_bytes && syscall(SYS_munmap, segment_at(size), mapped_bytes - size) == 0) {
        probe_header->virtual_bytes -= mapped_bytes - size;
        mapped_bytes = size;
    }
}

size_t segment_size(void)
{
    return mapped_bytes;
}

static bool open_up_to(size_t end)
{
    size_t page = getpagesize();
    end = round_up(end, page);
    int error = errno;
    bool opened = end < mapped_bytes && syscall(SYS_mprotect, segment_at(open_bytes),
                                                end - open_bytes, PROT_READ | PROT_WRITE) == 0;
    errno = error;
    if (!opened)
        return false;
    /* Touched at once, so that its part of the process's resident memory is known. */
    for (; open_bytes < end; open_bytes += page)
        *(volatile char *)segment_at(open_bytes) = 0;
    probe_header->shared_bytes = open_bytes;
    return true;
}

wire_offset segment_take(size_t size, size_t alignment)
{
    size_t start = round_up(used_bytes, alignment);
    if (start + size > open_bytes && !open_up_to(start + size))
        return 0;
    used_bytes = start + size;
    return start;
}
