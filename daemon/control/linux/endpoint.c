#include "daemon/control/endpoint.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "store/base/text.h"

#define FOLDER_SUFFIX "-live"
#define SOCKET_SUFFIX ".sock"

enum { LISTEN_TRIES = 5 };

/* An address holds 107 bytes, so it names the file through a descriptor. */
static struct sockaddr_un address_through(int fd, const char *rest)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d%s", fd, rest);
    return address;
}

static int open_private_folder(const char *path, pl_error *err)
{
    if (mkdir(path, 0700) != 0 && errno != EEXIST) {
        pl_fail_errno(err, errno, "create %s", path);
        return -1;
    }
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat info;
    if (folder < 0 || fstat(folder, &info) != 0)
        pl_fail_errno(err, errno, "open %s", path);
    else if (info.st_uid != geteuid() || fchmod(folder, 0700) != 0)
        pl_fail(err, "%s belongs to another user", path);
    else
        return folder;
    if (folder >= 0)
        close(folder);
    return -1;
}

/* It gets its name only once it listens, so a named socket that refuses is known to be dead. */
static int listen_in(const char *folder_path, const char *name, pl_error *err)
{
    int folder = open_private_folder(folder_path, err);
    if (folder < 0)
        return -1;
    char *draft = pl_format("/%s.new", name);
    struct sockaddr_un address = address_through(folder, draft);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        fchmodat(folder, draft + 1, 0600, 0) != 0 || listen(fd, SOMAXCONN) != 0 ||
        renameat(folder, draft + 1, folder, name) != 0) {
        pl_fail_errno(err, errno, "make a socket in %s", folder_path);
        unlinkat(folder, draft + 1, 0);
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    free(draft);
    close(folder);
    return fd;
}

static void remove_dead_sockets(const char *db_path)
{
    pl_strings paths = { 0 };
    pl_error err;
    control_list(db_path, &paths, &err);
    PL_EACH (path, paths) {
        int fd = control_connect(*path, &err);
        if (fd >= 0)
            close(fd);
        else if (err.code == ESRCH)
            unlink(*path);
    }
    pl_strings_clear(&paths);
}

int control_listen(const char *db_path, control_address *address, pl_error *err)
{
    remove_dead_sockets(db_path);
    uint32_t chance = 0; /* processes in two containers may have the same pid */
    getentropy(&chance, sizeof chance);
    address->folder = pl_format("%s" FOLDER_SUFFIX, db_path);
    address->path =
        pl_format("%s/%d-%08" PRIx32 SOCKET_SUFFIX, address->folder, (int)getpid(), chance);
    int fd, tries = 0;
    do /* a process that is leaving may take the folder with it */
        fd = listen_in(address->folder, pl_file_name(address->path), err);
    while (fd < 0 && err->code == ENOENT && ++tries < LISTEN_TRIES);
    if (fd < 0)
        control_address_clear(address);
    return fd;
}

void control_address_clear(control_address *address)
{
    unlink(address->path);
    rmdir(address->folder);
    pl_replace(&address->path, NULL);
    pl_replace(&address->folder, NULL);
}

bool control_peer_is_trusted(int socket)
{
    struct ucred peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0);
}

bool control_list(const char *db_path, pl_strings *paths, pl_error *err)
{
    char *absolute = realpath(db_path, NULL);
    if (!absolute)
        return errno == ENOENT || pl_fail_errno(err, errno, "find %s", db_path);
    char *folder = pl_format("%s" FOLDER_SUFFIX, absolute);
    DIR *entries = opendir(folder);
    bool ok = entries || errno == ENOENT || pl_fail_errno(err, errno, "read %s", folder);
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        if (pl_ends_with(entry->d_name, SOCKET_SUFFIX))
            PL_PUSH(*paths, pl_format("%s/%s", folder, entry->d_name));
    if (entries)
        closedir(entries);
    free(folder);
    free(absolute);
    return ok;
}

int control_connect(const char *path, pl_error *err)
{
    int file = open(path, O_PATH | O_CLOEXEC);
    int fd = file < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = address_through(file, "");
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        bool gone = errno == ECONNREFUSED || (file < 0 && errno == ENOENT);
        pl_fail_errno(err, gone ? ESRCH : errno, "reach plateau through %s", path);
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    if (file >= 0)
        close(file);
    return fd;
}
