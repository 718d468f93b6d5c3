/* File descriptors, and the shared memory that a process makes. A descriptor is forgotten before it
 * is closed, because another thread may be given its number at once. The reader finds its kind and
 * path. The probe is not busy during the real call, which may block or be cancelled.
 *
 * The arguments are: d a descriptor or the first of a range, e the last, s a stream, n a path, f
 * flags, c a command, o and p where descriptors are put, m a message. */
#include "probes/preload/hooks/descriptors.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ipc.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes/preload/blocks.h"
#include "probes/preload/calls.h"
#include "probes/preload/hooks/libraries.h"
#include "probes/preload/lock.h"

static probe_thread *enter(void)
{
    return probe_is_enabled() && !probe_is_in_vfork() ? probe_enter() : NULL;
}

/* The system knows a file only by where its links lead. */
static void note_path(uint32_t block, const char *path)
{
    wire_account *account = SEGMENT_ITEM(wire_account, accounts, blocks_at(block)->account);
    size_t size = path && !account->path && *path == '/' ? strlen(path) : 0;
    if (size && (account->path = segment_take(size, 1))) {
        memcpy(segment_at(account->path), path, size);
        account->path_size = size;
    }
}

static void note_opened(int fd, const char *path, call_site site)
{
    probe_thread *thread = fd < 0 ? NULL : enter();
    if (!thread)
        return;
    block_birth birth = { WIRE_HEAP_DESCRIPTORS, unwind_if_wanted(thread, site), fd, .size = 1 };
    if (lock_take()) {
        blocks_remove_at(birth.heap, fd);
        uint32_t block = blocks_add(&birth);
        if (block)
            note_path(block, path);
        lock_release();
    }
    probe_leave(thread);
}

static void note_descriptor(int fd, call_site site)
{
    note_opened(fd, NULL, site);
}

static bool is_in_range(const wire_block *block, const void *range)
{
    return block->address >= ((const uint32_t *)range)[0] &&
           block->address <= ((const uint32_t *)range)[1];
}

/* A child that only closes what it inherited, on its way to an exec, is not worth recording. */
static void forget_descriptors(uint32_t first, uint32_t last)
{
    probe_thread *thread = probe_is_recording() ? enter() : NULL;
    if (!thread)
        return;
    if (lock_take()) {
        if (first == last)
            blocks_remove_at(WIRE_HEAP_DESCRIPTORS, first);
        else
            blocks_remove_if(WIRE_HEAP_DESCRIPTORS, is_in_range, (uint32_t[]){ first, last });
        lock_release();
    }
    probe_leave(thread);
}

static void note_shared_object(uint64_t id, uint32_t device, call_site site)
{
    probe_thread *thread = enter();
    if (!thread)
        return;
    wire_shared_object made = { id, unwind_if_wanted(thread, site), device };
    wire_header *header = probe_header;
    if (lock_take()) {
        if (!header->shared_objects)
            header->shared_objects = segment_take(WIRE_SHARED_OBJECTS * sizeof made, 8);
        if (header->shared_objects) {
            wire_shared_object *ring = segment_at(header->shared_objects);
            ring[header->shared_object_count % WIRE_SHARED_OBJECTS] = made;
            header->shared_object_count++;
        }
        lock_release();
    }
    probe_leave(thread);
    calls_introduce();
}

/* An empty file is taken for a new one. */
static void note_file_if_shared(int fd, call_site site)
{
    int error = errno;
    struct stat file, folder;
    if (fd >= 0 && probe_is_enabled() && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) &&
        !file.st_size && stat("/dev/shm", &folder) == 0 && file.st_dev == folder.st_dev)
        note_shared_object(file.st_ino, file.st_dev, site);
    errno = error;
}

static uintptr_t opens(const hooked_call *call)
{
    uintptr_t fd = call_real(call);
    note_opened((int)fd, (const char *)call_argument(call, 'n'), call->site);
    return fd;
}

static uintptr_t opens_file(const hooked_call *call)
{
    uintptr_t fd = opens(call);
    if (!call_has(call, 'f') || call_argument(call, 'f') & O_CREAT)
        note_file_if_shared((int)fd, call->site);
    return fd;
}

static int descriptor_of(FILE *stream)
{
    int error = errno, fd = stream ? fileno_unlocked(stream) : -1;
    errno = error;
    return fd;
}

static uintptr_t opens_stream(const hooked_call *call)
{
    FILE *stream = (FILE *)call_real(call);
    const char *mode = (const char *)call_argument(call, 'f');
    note_opened(descriptor_of(stream), (const char *)call_argument(call, 'n'), call->site);
    if (stream && mode && *mode != 'r')
        note_file_if_shared(descriptor_of(stream), call->site);
    return (uintptr_t)stream;
}

static uintptr_t opens_folder(const hooked_call *call)
{
    DIR *folder = (DIR *)call_real(call);
    note_descriptor(folder ? dirfd(folder) : -1, call->site);
    return (uintptr_t)folder;
}

static uintptr_t opens_two(const hooked_call *call)
{
    uintptr_t result = call_real(call);
    const int *first = (const int *)call_argument(call, 'o');
    if ((int)result == 0) {
        note_descriptor(*first, call->site);
        note_descriptor(call_has(call, 'p') ? *(const int *)call_argument(call, 'p') : first[1],
                        call->site);
    }
    return result;
}

static uintptr_t duplicates_onto(const hooked_call *call)
{
    return probe_is_recording() ? opens(call) : call_real(call);
}

static uintptr_t controls(const hooked_call *call)
{
    int command = (int)call_argument(call, 'c');
    return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? opens(call) : call_real(call);
}

static void note_received(struct msghdr *message, call_site site)
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part; part = CMSG_NXTHDR(message, part))
        for (size_t at = 0; part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS &&
                            CMSG_LEN(at + sizeof(int)) <= part->cmsg_len;
             at += sizeof(int)) {
            int fd;
            memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
            note_descriptor(fd, site);
        }
}

static uintptr_t receives(const hooked_call *call)
{
    uintptr_t size = call_real(call);
    if ((ssize_t)size >= 0)
        note_received((struct msghdr *)call_argument(call, 'm'), call->site);
    return size;
}

static uintptr_t receives_several(const hooked_call *call)
{
    uintptr_t count = call_real(call);
    for (int i = 0; i < (int)count; i++)
        note_received(&((struct mmsghdr *)call_argument(call, 'm'))[i].msg_hdr, call->site);
    return count;
}

static uintptr_t gets_segment(const hooked_call *call)
{
    uintptr_t id = call_real(call);
    int error = errno;
    struct shmid_ds status;
    if ((int)id >= 0 && probe_is_enabled() && shmctl((int)id, IPC_STAT, &status) == 0 &&
        status.shm_cpid == getpid() && !wire_is_segment_size(status.shm_segsz))
        note_shared_object((int)id, 0, call->site);
    errno = error;
    return id;
}

static uintptr_t closes(const hooked_call *call)
{
    forget_descriptors(call_argument(call, 'd'), call_argument(call, 'd'));
    return call_real(call);
}

static uintptr_t closes_range(const hooked_call *call)
{
    if (!(call_argument(call, 'f') & CLOSE_RANGE_CLOEXEC))
        forget_descriptors(call_argument(call, 'd'),
                           call_has(call, 'e') ? call_argument(call, 'e') : UINT32_MAX);
    return call_real(call);
}

static uintptr_t closes_stream(const hooked_call *call)
{
    int fd = descriptor_of((FILE *)call_argument(call, 's'));
    forget_descriptors(fd, fd);
    return call_real(call);
}

static uintptr_t closes_folder(const hooked_call *call)
{
    DIR *folder = (DIR *)call_argument(call, 's');
    if (folder)
        forget_descriptors(dirfd(folder), dirfd(folder));
    return call_real(call);
}

void descriptors_before_system_call(long number, const long *arguments)
{
    if (number == SYS_close)
        forget_descriptors(arguments[0], arguments[0]);
    else if (number == SYS_close_range && !(arguments[2] & CLOSE_RANGE_CLOEXEC))
        forget_descriptors(arguments[0], arguments[1]);
}

/* Those that libraries make by number, as when libc had no function for them until lately. */
void descriptors_after_system_call(long number, long result, call_site site)
{
    if (number == SYS_memfd_create || number == SYS_io_uring_setup || number == SYS_pidfd_open ||
        number == SYS_perf_event_open || number == SYS_userfaultfd || number == SYS_openat2 ||
        number == SYS_accept4 || number == SYS_eventfd2 || number == SYS_openat ||
        number == SYS_socket)
        note_descriptor((int)result, site);
}

// clang-format off
#define WITH_64(name, handler, arguments) { name, handler, arguments }, { name "64", handler, arguments }

const hook descriptor_hooks[] = {
    WITH_64("open", opens_file, "nf"), WITH_64("openat", opens_file, "-nf"),
    WITH_64("creat", opens_file, ""), WITH_64("mkstemp", opens_file, ""),
    WITH_64("mkostemp", opens_file, ""), WITH_64("mkstemps", opens_file, ""),
    WITH_64("mkostemps", opens_file, ""), { "shm_open", opens_file, "-f" },
    { "__open_2", opens, "n" }, { "__open64_2", opens, "n" }, { "__openat_2", opens, "" },
    { "__openat64_2", opens, "" }, { "open_by_handle_at", opens, "" },
    WITH_64("fopen", opens_stream, "nf"), WITH_64("freopen", opens_stream, "-f"),
    WITH_64("tmpfile", opens_stream, ""), { "popen", opens_stream, "" },
    { "setmntent", opens_stream, "" }, { "opendir", opens_folder, "" },
    { "socket", opens, "" }, { "accept", opens, "" }, { "accept4", opens, "" },
    { "socketpair", opens_two, "---o" }, { "pipe", opens_two, "o" }, { "pipe2", opens_two, "o" },
    { "openpty", opens_two, "op" }, { "posix_openpt", opens, "" }, { "recvmsg", receives, "-m" },
    { "recvmmsg", receives_several, "-m" },
    { "dup", opens, "" }, { "dup2", duplicates_onto, "" }, { "dup3", duplicates_onto, "" },
    WITH_64("fcntl", controls, "-c"), { "eventfd", opens, "" }, { "signalfd", opens, "" },
    { "timerfd_create", opens, "" }, { "epoll_create", opens, "" }, { "epoll_create1", opens, "" },
    { "inotify_init", opens, "" }, { "inotify_init1", opens, "" }, { "fanotify_init", opens, "" },
    { "memfd_create", opens, "" }, { "mq_open", opens, "" }, { "pidfd_open", opens, "" },
    { "pidfd_getfd", opens, "" }, { "shmget", gets_segment, "" },
    { "close", closes, "d" }, { "mq_close", closes, "d" }, { "close_range", closes_range, "def" },
    { "closefrom", closes_range, "d" }, { "fclose", closes_stream, "s" },
    { "pclose", closes_stream, "s" }, { "endmntent", closes_stream, "s" },
    { "closedir", closes_folder, "s" },
    { NULL },
};
// clang-format on
