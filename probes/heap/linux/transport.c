/* System V shared memory. */
#include "probes/heap/transport.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "probes/heap/linux/mappings.h"

heap_segments transport_list_segments(void)
{
    heap_segments found = { 0 };
    struct shmid_ds status;
    for (int i = shmctl(0, SHM_INFO, (struct shmid_ds *)&(struct shm_info){ 0 }); i >= 0; i--) {
        int id = shmctl(i, SHM_STAT, &status);
        if (id >= 0 && wire_is_segment_size(status.shm_segsz) &&
            status.shm_perm.__key == IPC_PRIVATE)
            PL_PUSH(found, (heap_segment){ id, status.shm_cpid, status.shm_segsz });
    }
    return found;
}

/* A process that is killed just as it makes its segment has not yet marked it removed. */
void transport_remove_orphans(void)
{
    heap_segments segments = transport_list_segments();
    struct shmid_ds status;
    PL_EACH (segment, segments)
        if (shmctl((int)segment->id, IPC_STAT, &status) == 0 && !status.shm_nattch &&
            status.shm_perm.cuid == geteuid() && segment->pid > 0 && kill(segment->pid, 0) != 0 &&
            errno == ESRCH)
            shmctl((int)segment->id, IPC_RMID, NULL);
    free(segments.items);
}

wire_header *transport_map(const heap_segment *segment)
{
    wire_header *header = shmat((int)segment->id, NULL, 0);
    if (header == MAP_FAILED)
        return NULL;
    madvise(header, segment->size, MADV_DONTFORK);
    madvise(header, segment->size, MADV_DONTDUMP);
    return header;
}

void transport_unmap(wire_header *header)
{
    shmdt(header);
}

bool transport_is_in_use(const heap_segment *segment)
{
    struct shmid_ds status;
    return shmctl((int)segment->id, IPC_STAT, &status) == 0 && status.shm_nattch > 1;
}

void transport_unload(wire_header *header, size_t size)
{
    madvise(header, size, MADV_DONTNEED);
}

void transport_wake(wire_header *header)
{
    syscall(SYS_futex, &header->answered, FUTEX_WAKE, INT32_MAX);
}

int transport_memory_id(int pid)
{
    return mappings_living_thread(pid);
}

bool transport_read_memory(int memory_id, uint64_t address, void *into, size_t size)
{
    struct iovec local = { into, size }, remote = { (void *)address, size };
    return process_vm_readv(memory_id, &local, 1, &remote, 1, 0) == (ssize_t)size;
}
