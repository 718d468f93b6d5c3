#include "store/base/os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "store/base/text.h"

bool os_is_absolute(const char *path)
{
    return *path == '/';
}

char *os_parent_folder(const char *path)
{
    char *copy = pl_strdup(path), *folder = pl_strdup(dirname(copy));
    free(copy);
    return folder;
}

char *os_real_path(const char *path)
{
    return realpath(path, NULL);
}

char *os_current_folder(void)
{
    return getcwd(NULL, 0);
}

char *os_install_path(const char *name)
{
    char program[PATH_MAX] = "";
    uv_exepath(program, &(size_t){ sizeof program });
    char *folder = dirname(program);
    if (pl_ends_with(folder, "/" PLATEAU_SUPPORT_PATH)) /* we are one of them */
        return pl_format("%s/%s", folder, name);
    char *built = pl_format("%s/%s/%s", folder, PLATEAU_SUPPORT_PATH, name);
    if (access(built, F_OK) == 0)
        return built;
    free(built);
    return pl_format("%s/%s/%s", dirname(folder), PLATEAU_SUPPORT_PATH, name);
}

bool os_describe(const char *path, os_file_info *info)
{
    struct stat file = { 0 };
    bool found = stat(path, &file) == 0;
    *info = (os_file_info){ S_ISREG(file.st_mode), S_ISDIR(file.st_mode), file.st_size,
                            (double)file.st_mtime, file.st_dev,           file.st_ino };
    return found;
}

bool os_can_read(const char *path)
{
    return access(path, R_OK) == 0;
}

bool os_can_write(const char *path)
{
    return access(path, W_OK) == 0;
}

FILE *os_open_for_writing(const char *path, os_privacy privacy, bool append)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (append ? O_APPEND : O_TRUNC),
                  privacy == OS_PRIVATE ? 0600 : 0666);
    return fd < 0 ? NULL : fdopen(fd, "w");
}

bool os_replace(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

/* mknod, because closing any descriptor of a file drops the process's POSIX locks on it. */
bool os_make_private_file(const char *path)
{
    return mknod(path, S_IFREG | 0600, 0) == 0 || errno == EEXIST;
}

bool os_make_folder(const char *path, os_privacy privacy)
{
    return mkdir(path, privacy == OS_PRIVATE ? 0700 : 0777) == 0 || errno == EEXIST;
}

char *os_make_temporary_folder(pl_error *err)
{
    char parent[PATH_MAX] = "";
    uv_os_tmpdir(parent, &(size_t){ sizeof parent });
    PL_AUTO char *path = pl_format("%s/plateau-XXXXXX", parent);
    char *made = mkdtemp(path) ? realpath(path, NULL) : NULL;
    if (!made)
        pl_fail_errno(err, errno, "make a directory in %s", parent);
    return made;
}

bool os_list_folder(const char *path, pl_strings *names)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            pl_strings_add(names, entry->d_name);
    closedir(folder);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void os_remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

struct os_locks {
    int fd;
};

os_locks *os_locks_open(const char *path)
{
    os_locks locks = { open(path, O_RDONLY | O_CLOEXEC) };
    return locks.fd < 0 ? NULL : pl_copy(&locks, sizeof locks);
}

void os_locks_set(os_locks *locks, int64_t byte, bool held)
{
    struct flock lock = { .l_type = held ? F_RDLCK : F_UNLCK, .l_start = byte, .l_len = 1 };
    if (locks)
        fcntl(locks->fd, F_OFD_SETLK, &lock);
}

bool os_locks_held_by_another(const os_locks *locks, int64_t byte)
{
    struct flock lock = { .l_type = F_WRLCK, .l_start = byte, .l_len = 1 };
    return locks && fcntl(locks->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void os_locks_close(os_locks *locks)
{
    if (locks)
        close(locks->fd);
    free(locks);
}
