/* Files in /dev/shm are known by their inodes, so that they are followed when they are renamed. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/heap/resources.h"
#include "store/base/buffer.h"
#include "store/base/index.h"

enum { MAX_OBJECTS = 1 << 20, MAX_FOLDERS = 16, MAX_DEPTH = 8 };

static const char shared_folder[] = "/dev/shm";

typedef struct {
    uint32_t device;
    int fd;
} folder;

struct shared_objects {
    PL_LIST(wire_shared_object) made;
    PL_LIST(folder) folders; /* a container may have its own */
};

shared_objects *shared_objects_open(void)
{
    return PL_NEW(shared_objects);
}

void shared_objects_close(shared_objects *objects)
{
    PL_EACH (each, objects->folders)
        close(each->fd);
    free(objects->folders.items);
    free(objects->made.items);
    free(objects);
}

static bool open_folder(shared_objects *objects, const char *path, uint32_t device)
{
    PL_EACH (each, objects->folders)
        if (each->device == device)
            return true;
    struct stat status;
    if (objects->folders.count == MAX_FOLDERS || stat(path, &status) != 0 ||
        status.st_dev != device)
        return false;
    int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0)
        PL_PUSH(objects->folders, (folder){ device, fd });
    return fd >= 0;
}

void shared_objects_add(shared_objects *objects, const heap_segment *maker, wire_shared_object made)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/root%s", maker->pid, shared_folder);
    /* The segments of another IPC namespace go with it. */
    bool in_reach = !made.device ? !(maker->id >> 32)
                                 : open_folder(objects, shared_folder, made.device) ||
                                       open_folder(objects, path, made.device);
    if (in_reach && objects->made.count < MAX_OBJECTS)
        PL_PUSH(objects->made, made);
}

typedef struct {
    shared_objects *objects;
    pl_index index; /* of `made`, by device and id */
    bool *found;
    pl_buffer type;
    shared_object_visitor *visit;
    void *context;
} search;

static void note_found(search *s, uint64_t device, uint64_t id, int64_t bytes, const char *type)
{
    uint64_t key[] = { device, id };
    uint32_t number = pl_index_find(&s->index, key, sizeof key);
    if (number == PL_NONE || s->found[number])
        return;
    s->found[number] = true;
    s->visit(s->context, s->objects->made.items[number].stack, bytes, type);
}

static void search_folder(search *s, int parent, const char *name, int depth)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);
    if (!entries)
        return;
    size_t length = s->type.size;
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(entries)); s->type.size = length) {
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..") ||
            fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        pl_buffer_printf(&s->type, "/%s", entry->d_name);
        if (S_ISDIR(status.st_mode) && depth < MAX_DEPTH)
            search_folder(s, fd, entry->d_name, depth + 1);
        else
            note_found(s, status.st_dev, status.st_ino, 512 * status.st_blocks, s->type.bytes);
    }
    closedir(entries);
}

void shared_objects_visit(shared_objects *objects, shared_object_visitor *visit, void *context)
{
    search s = { .objects = objects, .visit = visit, .context = context };
    size_t kept = 0;
    PL_EACH (made, objects->made) {
        uint64_t key[] = { made->device, made->id };
        if (pl_index_add(&s.index, key, sizeof key) == kept)
            objects->made.items[kept++] = *made;
    }
    objects->made.count = kept;
    s.found = pl_alloc(kept + 1, sizeof *s.found);
    pl_buffer_printf(&s.type, "file %s", shared_folder);
    PL_EACH (each, objects->folders)
        if (kept)
            search_folder(&s, each->fd, ".", 0);
    struct shmid_ds status;
    kept = 0;
    PL_EACH (made, objects->made) {
        if (!made->device && shmctl((int)made->id, IPC_STAT, &status) == 0)
            note_found(&s, 0, made->id, (int64_t)status.shm_segsz, "segment");
        if (s.found[made - objects->made.items])
            objects->made.items[kept++] = *made;
    }
    objects->made.count = kept;
    free(s.found);
    pl_buffer_clear(&s.type);
    pl_index_clear(&s.index);
}
