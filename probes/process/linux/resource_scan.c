#include "probes/process/linux/resource_scan.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/index.h"
#include "store/base/text.h"

enum { MAPS_INODE_FIELD = 4 };

typedef struct {
    double bytes;    /* that it takes, or NAN */
    double writable; /* how far into it a writable mapping reaches */
    bool open, mapped;
} shared_object;

typedef struct {
    resource_scan result;
    pl_buffer *text;
    int folder;        /* of the process in hand */
    bool lacks_rights; /* to map_files, which takes CAP_CHECKPOINT_RESTORE or CAP_SYS_ADMIN */
    pl_index inodes, gpu_clients;
    PL_LIST(shared_object) objects;
} scanner;

static bool is_shared_memory(const char *path)
{
    return (pl_starts_with(path, "/memfd:") || pl_starts_with(path, "/dev/shm/")) &&
           !pl_starts_with(path, "/memfd:plateau") && !pl_starts_with(path, "/dev/shm/plateau");
}

static shared_object *object_of(scanner *s, uint64_t inode)
{
    uint32_t number = pl_index_add(&s->inodes, &inode, sizeof inode);
    if (number == s->objects.count)
        PL_PUSH(s->objects, (shared_object){ .bytes = NAN });
    return &s->objects.items[number];
}

static double sum_regions(const char *fdinfo, const char *prefix)
{
    double sum = NAN;
    for (const char *line = fdinfo; line; line = procfs_next_line(line))
        if (pl_starts_with(line, prefix) && !pl_starts_with(line, "drm-total-cycles-"))
            sum = fmax(sum, 0) + fmax(procfs_quantity(line + strcspn(line, ":") + 1), 0);
    return sum;
}

/* Duplicated descriptors repeat their client, and drm-memory is an older name for drm-resident. */
static void add_gpu_client(scanner *s, const char *fd)
{
    char name[NAME_MAX + 8];
    snprintf(name, sizeof name, "fdinfo/%s", fd);
    if (!procfs_read(s->folder, name, s->text))
        return;
    const char *fdinfo = s->text->bytes, *device = strstr(fdinfo, "drm-pdev:");
    double id = procfs_value(fdinfo, "drm-client-id:");
    int length = snprintf(name, sizeof name, "%.0f %.*s", id,
                          device ? (int)strcspn(device, "\n") % 64 : 0, device ? device : "");
    size_t known = s->gpu_clients.entries.count;
    if (isnan(id) || pl_index_add(&s->gpu_clients, name, length) < known)
        return;
    static const char *const prefixes[] = { "drm-total-", "drm-resident-", "drm-memory-" };
    double bytes = NAN;
    for (size_t i = 0; i < PL_COUNT(prefixes) && isnan(bytes); i++)
        bytes = sum_regions(fdinfo, prefixes[i]);
    if (!isnan(bytes))
        s->result.gpu_bytes = fmax(s->result.gpu_bytes, 0) + bytes;
}

static void visit_descriptor(int fds_fd, const char *fd, void *context)
{
    scanner *s = context;
    char path[64] = "";
    struct stat info;
    if (readlinkat(fds_fd, fd, path, sizeof path - 1) < 0)
        return;
    if (pl_starts_with(path, "/dev/dri/") || pl_starts_with(path, "/dev/accel/"))
        add_gpu_client(s, fd);
    else if (is_shared_memory(path) && fstatat(fds_fd, fd, &info, 0) == 0) {
        shared_object *object = object_of(s, info.st_ino);
        object->bytes = 512.0 * (double)info.st_blocks;
        object->open = true;
    }
}

/* A page that no live process has touched is in no process's figures, as when the worker that wrote
 * it was replaced. Only the object itself knows. */
static void add_shared_mapping(scanner *s, const char *line, uint64_t inode)
{
    char *at, name[64];
    uint64_t start = strtoull(line, &at, 16), end = strtoull(at + 1, &at, 16);
    uint64_t offset = strtoull(at + strlen(" rw-s"), NULL, 16);
    shared_object *object = object_of(s, inode);
    object->mapped = true;
    if (at[2] != 'w' || at[4] != 's') /* then it is not this process that fills it */
        return;
    object->writable = fmax(object->writable, (double)(offset + end - start));
    if (!isnan(object->bytes) || s->lacks_rights)
        return;
    snprintf(name, sizeof name, "map_files/%" PRIx64 "-%" PRIx64, start, end);
    struct stat info;
    if (fstatat(s->folder, name, &info, 0) == 0)
        object->bytes = 512.0 * (double)info.st_blocks;
    else
        s->lacks_rights = errno == EPERM;
}

static void visit_mapping(scanner *s, const char *line)
{
    const char *rest = line;
    for (int field = 0; field < MAPS_INODE_FIELD; field++) {
        rest += strcspn(rest, " \n");
        rest += strspn(rest, " ");
    }
    char *path;
    uint64_t inode = strtoull(rest, &path, 10);
    path += strspn(path, " ");
    if (is_shared_memory(path) || pl_starts_with(path, "/dev/zero (deleted)") ||
        pl_starts_with(path, "[anon_shmem:"))
        add_shared_mapping(s, line, inode);
    s->result.mappings = fmax(s->result.mappings, 0) + 1;
}

resource_scan scan_resources(process_tree *tree)
{
    scanner s = { .result = { .mappings = NAN, .gpu_bytes = NAN, .closed_object_bytes = NAN },
                  .text = &tree->text };
    PL_EACH (member, tree->members) {
        s.folder = member->has_memory ? process_tree_enter(tree, member) : -1;
        if (s.folder < 0)
            continue;
        procfs_each_number(s.folder, "fd", visit_descriptor, &s);
        member->mappings = 0;
        if (procfs_read(s.folder, "maps", s.text) && s.text->size)
            for (const char *line = s.text->bytes; line; line = procfs_next_line(line)) {
                visit_mapping(&s, line);
                member->mappings++;
            }
        close(s.folder);
    }
    PL_EACH (object, s.objects) {
        if (object->open)
            *(object->mapped ? &s.result.mapped_object_bytes : &s.result.unmapped_object_bytes) +=
                object->bytes;
        else if (isnan(object->bytes))
            s.result.unmeasured_bytes += object->writable;
        else
            s.result.closed_object_bytes =
                fmax(s.result.closed_object_bytes, 0) + fmin(object->bytes, object->writable);
    }
    free(s.objects.items);
    pl_index_clear(&s.inodes);
    pl_index_clear(&s.gpu_clients);
    return s.result;
}
