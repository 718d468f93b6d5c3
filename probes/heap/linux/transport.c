/* System V shared memory. A segment's id has the number of a foreign IPC namespace in its upper
 * half, and its handle is then a descriptor of that namespace. */
#include "probes/heap/transport.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "probes/heap/linux/mappings.h"
#include "probes/heap/linux/namespaces.h"
#include "store/base/index.h"

typedef struct {
    heap_segments found;
    uint64_t namespace;
} listing;

static void list_here(void *context)
{
    listing *list = context;
    struct shmid_ds status;
    for (int i = shmctl(0, SHM_INFO, (struct shmid_ds *)&(struct shm_info){ 0 }); i >= 0; i--) {
        int id = shmctl(i, SHM_STAT, &status);
        if (id >= 0 && wire_is_segment_size(status.shm_segsz) &&
            status.shm_perm.__key == IPC_PRIVATE)
            PL_PUSH(list->found, (heap_segment){ (int64_t)(list->namespace << 32 | id),
                                                 status.shm_cpid, status.shm_segsz, -1 });
    }
}

heap_segments transport_list_segments(const int *pids, size_t count)
{
    listing list = { 0 };
    list_here(&list);
    pl_index listed = { 0 };
    for (size_t i = 0; i < count; i++) {
        size_t known = listed.entries.count;
        list.namespace = namespace_if_foreign(pids[i], "ipc");
        if (!list.namespace ||
            pl_index_add(&listed, &list.namespace, sizeof list.namespace) < known)
            continue;
        int namespace_fd = namespace_open(pids[i], "ipc");
        if (namespace_fd >= 0) {
            namespace_call(namespace_fd, list_here, &list);
            close(namespace_fd);
        }
    }
    pl_index_clear(&listed);
    return list.found;
}

/* A process that is killed just as it makes its segment has not yet marked it removed. */
void transport_remove_orphans(void)
{
    heap_segments segments = transport_list_segments(NULL, 0);
    struct shmid_ds status;
    PL_EACH (segment, segments)
        if (shmctl((int)segment->id, IPC_STAT, &status) == 0 && !status.shm_nattch &&
            status.shm_perm.cuid == geteuid() && segment->pid > 0 && kill(segment->pid, 0) != 0 &&
            errno == ESRCH)
            shmctl((int)segment->id, IPC_RMID, NULL);
    free(segments.items);
}

typedef struct {
    int id;
    wire_header *header;
    struct shmid_ds status;
} segment_call;

static void attach_here(void *context)
{
    segment_call *call = context;
    call->header = shmat(call->id, NULL, 0);
}

static void stat_here(void *context)
{
    segment_call *call = context;
    shmctl(call->id, IPC_STAT, &call->status);
}

static segment_call call_beside(const heap_segment *segment, void (*function)(void *context))
{
    segment_call call = { .id = (int)segment->id, .header = MAP_FAILED };
    if (segment->id >> 32)
        namespace_call((int)segment->handle, function, &call);
    else
        function(&call);
    return call;
}

static void leave_namespace(const heap_segment *segment)
{
    if (segment->handle >= 0)
        close((int)segment->handle);
}

wire_header *transport_map(heap_segment *segment)
{
    uint32_t namespace = (uint64_t)segment->id >> 32;
    if (namespace && namespace == namespace_if_foreign(segment->pid, "ipc"))
        segment->handle = namespace_open(segment->pid, "ipc");
    wire_header *header = call_beside(segment, attach_here).header;
    if (header == MAP_FAILED) {
        leave_namespace(segment);
        return NULL;
    }
    madvise(header, segment->size, MADV_DONTFORK);
    madvise(header, segment->size, MADV_DONTDUMP);
    return header;
}

void transport_unmap(const heap_segment *segment, wire_header *header)
{
    shmdt(header);
    leave_namespace(segment);
}

bool transport_is_in_use(const heap_segment *segment)
{
    return call_beside(segment, stat_here).status.shm_nattch > 1;
}

void transport_unload(wire_header *header, size_t size)
{
    madvise(header, size, MADV_DONTNEED);
}

void transport_wake(wire_header *header)
{
    syscall(SYS_futex, &header->answered, FUTEX_WAKE, INT32_MAX);
}

/* The kernel has done that. */
void transport_resume(int pid)
{
    (void)pid;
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
