#include "probes/process/pid_file.h"

#include <ctype.h>
#include <errno.h>

#include "store/base/buffer.h"
#include "store/base/os/files.h"

enum { MAX_BYTES = 4096 };
#define CLOCK_SLACK_S 120.0 /* the clock may have been corrected since the file was written */

/* Some servers write more lines after the first. */
bool pid_file_read(const char *path, pid_file *file, pl_error *err)
{
    os_file_info info;
    if (!os_describe(path, &info))
        return pl_fail_errno(err, errno, "read %s", path);
    if (!info.is_file)
        return pl_fail(err, "%s is not a pid file", path);
    PL_AUTO pl_buffer text = { 0 };
    bool ok = pl_buffer_read_text(&text, path, MAX_BYTES, err);
    if (ok) {
        char *end;
        long long pid = strtoll(text.bytes, &end, 10);
        *file = (pid_file){ path, (int)pid, info.modified_at };
        if (pid < 1 || pid > INT32_MAX || (*end && !isspace((unsigned char)*end)))
            ok = pl_fail(err, "%s does not start with a process id", path);
    }
    return ok;
}

int pid_file_check(const pid_file *file, bool running, double started_at, pl_error *err)
{
    if (!running)
        return pl_fail(err, "process %d, of %s, is not running", file->pid, file->path);
    if (started_at > file->written_at + CLOCK_SLACK_S)
        return pl_fail(err, "%s is stale: it is older than process %d", file->path, file->pid);
    return file->pid;
}
