#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/symbols/protocol.h"
#include "probes/symbols/symbols.h"
#include "store/base/os/files.h"
#include "store/base/text.h"

struct module_file {
    int fd;
};

module_file *module_file_open(const char *path)
{
    os_file_info info;
    bool regular = os_describe(path, &info) && info.is_file;
    module_file file = { regular ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1 };
    return file.fd < 0 ? NULL : pl_copy(&file, sizeof file);
}

void module_file_close(module_file *file)
{
    if (file)
        close(file->fd);
    free(file);
}

static bool write_addresses(int fd, const pl_location *locations, size_t count, pl_error *err)
{
    PL_AUTO uint64_t *addresses = pl_alloc(count, sizeof *addresses);
    for (size_t i = 0; i < count; i++)
        addresses[i] = locations[i].offset;
    size_t size = count * sizeof *addresses;
    bool ok = pwrite(fd, addresses, size, 0) == (ssize_t)size ||
              pl_fail_errno(err, errno, "pass addresses to %s", SYMBOLS_READER);
    return ok;
}

/* In a process group of its own, so that the Ctrl-C which ends a run spares its symbols. */
static int spawn_reader(const symbols_source *source, int input, int output, pid_t *pid)
{
    PL_AUTO PL_LIST(char *) words = { 0 };
    PL_PUSH(words, os_install_path(SYMBOLS_READER));
    PL_PUSH(words, source->module->path);
    PL_PUSH(words, source->module->build_id ? source->module->build_id : "");
    if (source->debug_dirs)
        PL_EACH (folder, *source->debug_dirs)
            PL_PUSH(words, *folder);
    PL_PUSH(words, NULL);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    module_file *opened = source->file ? NULL : module_file_open(source->module->path);
    const module_file *file = source->file ? source->file : opened;
    if (file)
        posix_spawn_file_actions_adddup2(&files, file->fd, SYMBOLS_MODULE_FD);
    else
        posix_spawn_file_actions_addopen(&files, SYMBOLS_MODULE_FD, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, SYMBOLS_MODULE_FD + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int code = posix_spawn(pid, words.items[0], &files, &attributes, words.items, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    module_file_close(opened);
    free(words.items[0]);
    return code;
}

static bool run_reader(const symbols_source *source, int input, int output, pl_error *err)
{
    pid_t pid;
    int code = spawn_reader(source, input, output, &pid), status = 0;
    if (code)
        return pl_fail_errno(err, code, "start %s", SYMBOLS_READER);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(status))
        return pl_fail(err, "%s ended with \"%s\"", SYMBOLS_READER, strsignal(WTERMSIG(status)));
    return !WEXITSTATUS(status) || pl_fail(err, "%s failed", SYMBOLS_READER);
}

static bool read_answer(int fd, pl_location *locations, size_t count, char **hint, pl_error *err)
{
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    char *answer = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (answer == MAP_FAILED)
        return pl_fail_errno(err, errno, "read the answer of %s", SYMBOLS_READER);
    *hint = symbols_parse_answer(answer, size, locations, count);
    munmap(answer, size);
    return true;
}

char *symbols_resolve(const symbols_source *source, pl_location *locations, size_t count)
{
    pl_error err;
    char *hint = NULL;
    int input = memfd_create("addresses", MFD_CLOEXEC),
        output = memfd_create("symbols", MFD_CLOEXEC);
    bool ok = (input >= 0 && output >= 0) || pl_fail_errno(&err, errno, "make a file in memory");
    if (!ok || !write_addresses(input, locations, count, &err) ||
        !run_reader(source, input, output, &err) ||
        !read_answer(output, locations, count, &hint, &err))
        hint = pl_format("The symbols of %s could not be read: %s.",
                         pl_file_name(source->module->path), err.message);
    if (input >= 0)
        close(input);
    if (output >= 0)
        close(output);
    return hint;
}
