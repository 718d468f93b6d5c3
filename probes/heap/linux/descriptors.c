#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "probes/heap/linux/mappings.h"
#include "probes/heap/resources.h"
#include "probes/process/linux/procfs.h"
#include "store/base/text.h"

typedef struct {
    char folder[32];
    descriptor_visitor *visit;
    void *context;
} listing;

static char *type_of_socket(const listing *list, const char *number)
{
    char path[sizeof list->folder + NAME_MAX + 1], protocol[32] = "";
    snprintf(path, sizeof path, "%s/%s", list->folder, number);
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return pl_format("socket%s%s", *protocol ? " " : "", protocol);
}

/* A path, "socket:[7]", "anon_inode:[eventfd]" or "anon_inode:inotify". */
static char *type_of(const listing *list, const char *number, char *link)
{
    if (pl_ends_with(link, " (deleted)"))
        *strrchr(link, ' ') = '\0';
    if (pl_starts_with(link, "/memfd:"))
        return pl_format("memfd %s", strchr(link, ':') + 1);
    if (*link == '/')
        return pl_format("file %s", link);
    if (pl_starts_with(link, "socket:"))
        return type_of_socket(list, number);
    if (pl_starts_with(link, "anon_inode:"))
        link += strlen("anon_inode:");
    link += *link == '[';
    link[strcspn(link, ":]")] = '\0';
    return pl_strdup(strcmp(link, "eventpoll") ? link : "epoll");
}

static void visit_entry(int folder_fd, const char *number, void *context)
{
    const listing *list = context;
    char link[PATH_MAX];
    ssize_t length = readlinkat(folder_fd, number, link, sizeof link - 1);
    if (length <= 0)
        return;
    link[length] = '\0';
    PL_AUTO char *type = type_of(list, number, link);
    list->visit(list->context, strtoull(number, NULL, 10), type);
}

void descriptors_visit(int pid, descriptor_visitor *visit, void *context)
{
    listing list = { .visit = visit, .context = context };
    snprintf(list.folder, sizeof list.folder, "/proc/%d/fd", mappings_living_thread(pid));
    procfs_each_number(AT_FDCWD, list.folder, visit_entry, &list);
}
