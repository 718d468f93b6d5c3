/* Named pipes. Each has an empty file of its name in a folder beside the database, which the system
 * deletes when its process ends. */
#include "daemon/control/endpoint.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "store/base/os/files.h"
#include "store/base/os/system.h"
#include "store/base/os/windows/win32.h"
#include "store/base/text.h"

const char endpoint_suffix[] = ".pipe";

enum { MARK_TRIES = 5 };

typedef struct {
    const char *path;
    HANDLE file;
} marker;

static PL_LIST(marker) markers; /* the loop's */

static char *pipe_name(const char *path)
{
    return pl_format("\\\\.\\pipe\\plateau-%s", pl_file_name(path));
}

static bool mark(const char *path, const char *folder, pl_error *err)
{
    /* A process that is leaving may take the folder with it. */
    for (int tries = 0; tries < MARK_TRIES; tries++) {
        os_make_folder(folder, OS_PRIVATE);
        HANDLE file = CreateFileA(path, GENERIC_WRITE, 0, win32_private(), CREATE_NEW,
                                  FILE_FLAG_DELETE_ON_CLOSE, NULL);
        if (file != INVALID_HANDLE_VALUE) {
            PL_PUSH(markers, (marker){ path, file });
            return true;
        }
    }
    return win32_fail(err, "make a file in %s", folder);
}

char *endpoint_bind(uv_pipe_t *listener, const char *db_path, pl_error *err)
{
    char *folder = pl_format("%s" ENDPOINT_FOLDER_SUFFIX, db_path);
    char *path = pl_format("%s/%lu-%016" PRIx64 "%s", folder, GetCurrentProcessId(), os_random(),
                           endpoint_suffix);
    char *name = pipe_name(path);
    int failure = uv_pipe_bind(listener, name);
    if (failure)
        pl_fail(err, "cannot make the pipe %s: %s", name, uv_strerror(failure));
    if (failure || !mark(path, folder, err))
        pl_replace(&path, NULL);
    free(name);
    free(folder);
    return path;
}

void endpoint_remove(char *path)
{
    for (size_t i = markers.count; i--;) {
        if (markers.items[i].path == path) {
            CloseHandle(markers.items[i].file);
            markers.items[i] = markers.items[--markers.count];
        }
    }
    *strrchr(path, '/') = '\0';
    RemoveDirectoryA(path);
    free(path);
}

static bool is_own(ULONG id)
{
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, id);
    bool own = process && win32_is_own_process(process);
    win32_close(process);
    return own;
}

bool endpoint_trusts(const uv_pipe_t *accepted)
{
    HANDLE pipe;
    ULONG client;
    return uv_fileno((const uv_handle_t *)accepted, &pipe) == 0 &&
           GetNamedPipeClientProcessId(pipe, &client) && is_own(client);
}

static HANDLE connect_to(const char *path, int timeout_s, pl_error *err)
{
    char *name = pipe_name(path);
    HANDLE pipe;
    do
        pipe = CreateFileA(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING,
                           FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION,
                           NULL);
    while (pipe == INVALID_HANDLE_VALUE && GetLastError() == ERROR_PIPE_BUSY &&
           WaitNamedPipeA(name, 1000 * timeout_s));
    if (pipe == INVALID_HANDLE_VALUE) {
        win32_fail(err, "reach plateau through %s", name);
        err->code = err->code == ENOENT ? ESRCH : err->code;
        pipe = NULL;
    }
    free(name);
    return pipe;
}

/* Returns how many bytes were moved: 0 once the other end has closed, and -1 when time is up. */
static int64_t complete(HANDLE pipe, OVERLAPPED *operation, BOOL done, int timeout_s)
{
    DWORD size = 0;
    if (!done && GetLastError() != ERROR_IO_PENDING)
        return 0;
    bool late = WaitForSingleObject(operation->hEvent, 1000 * timeout_s) == WAIT_TIMEOUT;
    if (late)
        CancelIo(pipe);
    GetOverlappedResult(pipe, operation, &size, TRUE);
    return late ? -1 : (int64_t)size;
}

bool endpoint_exchange(const char *path, const char *line, int timeout_s, pl_buffer *answer,
                       pl_error *err)
{
    HANDLE pipe = connect_to(path, timeout_s, err);
    if (!pipe)
        return false;
    OVERLAPPED step = { .hEvent = CreateEventW(NULL, TRUE, FALSE, NULL) };
    int64_t size =
        complete(pipe, &step, WriteFile(pipe, line, (DWORD)strlen(line), NULL, &step), timeout_s);
    for (char chunk[8192]; size > 0;) {
        size = complete(pipe, &step, ReadFile(pipe, chunk, sizeof chunk, NULL, &step), timeout_s);
        pl_buffer_add(answer, chunk, PL_MAX(size, 0));
    }
    CloseHandle(step.hEvent);
    CloseHandle(pipe);
    return !size || pl_fail(err, "plateau did not answer within %d s", timeout_s);
}
