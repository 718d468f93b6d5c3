#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "daemon/control/endpoint.h"
#include "store/base/os/files.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

const char endpoint_suffix[] = ".sock";

enum { LISTEN_TRIES = 5 };

/* An address holds 107 bytes, so it names the file through a descriptor. */
static struct sockaddr_un address_through(int fd, const char *rest)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d%s", fd, rest);
    return address;
}

/* Returns a socket, or -1; err->code is then ESRCH if its process is gone. */
static int connect_to(const char *path, pl_error *err)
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

static int open_private_folder(const char *path, pl_error *err)
{
    if (!os_make_folder(path, OS_PRIVATE)) {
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
    PL_AUTO char *draft = pl_format("/%s.new", name);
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
    close(folder);
    return fd;
}

static void remove_dead_sockets(const char *db_path)
{
    PL_AUTO_OF(pl_strings) paths = { 0 };
    pl_error err;
    endpoint_list(db_path, &paths, &err);
    PL_EACH (path, paths) {
        int fd = connect_to(*path, &err);
        if (fd >= 0)
            close(fd);
        else if (err.code == ESRCH)
            unlink(*path);
    }
}

char *endpoint_bind(uv_pipe_t *listener, const char *db_path, pl_error *err)
{
    remove_dead_sockets(db_path);
    /* Processes in two containers may have the same pid. */
    PL_AUTO char *folder = pl_format("%s" ENDPOINT_FOLDER_SUFFIX, db_path);
    char *path = pl_format("%s/%d-%08" PRIx32 "%s", folder, (int)getpid(), (uint32_t)os_random(),
                           endpoint_suffix);
    int fd, tries = 0;
    do /* a process that is leaving may take the folder with it */
        fd = listen_in(folder, pl_file_name(path), err);
    while (fd < 0 && err->code == ENOENT && ++tries < LISTEN_TRIES);
    if (fd < 0) {
        endpoint_remove(path);
        return NULL;
    }
    uv_pipe_open(listener, fd);
    return path;
}

void endpoint_remove(char *path)
{
    unlink(path);
    *strrchr(path, '/') = 0;
    rmdir(path);
    free(path);
}

bool endpoint_trusts(const uv_pipe_t *accepted)
{
    int fd;
    struct ucred peer;
    return uv_fileno((const uv_handle_t *)accepted, &fd) == 0 &&
           getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0);
}

bool endpoint_exchange(const char *path, const char *line, int timeout_s, pl_buffer *answer,
                       pl_error *err)
{
    int fd = connect_to(path, err);
    if (fd < 0)
        return false;
    char chunk[8192];
    ssize_t size = write(fd, line, strlen(line));
    while (size > 0 && poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 1000 * timeout_s) != 0)
        if ((size = read(fd, chunk, sizeof chunk)) > 0)
            pl_buffer_add(answer, chunk, size);
    close(fd);
    return size <= 0 || pl_fail(err, "plateau did not answer within %d s", timeout_s);
}
