#include "store/base/os/files.h"

#include <ctype.h>
#include <direct.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <io.h>
#include <string.h>

#include "store/base/os/system.h"
#include "store/base/os/windows/win32.h"
#include "store/base/text.h"

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define LONGEST_PATH 32768
/* Windows enforces its locks, so ours lie where no file has data. */
#define FIRST_LOCKED_BYTE (1ull << 60)
#define LOCK_TRIES 1000

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

static size_t drive_length(const char *path)
{
    return isalpha((unsigned char)path[0]) && path[1] == ':' ? 2 : 0;
}

bool os_is_absolute(const char *path)
{
    return drive_length(path) || is_separator(*path);
}

char *os_parent_folder(const char *path)
{
    size_t root = drive_length(path), end = strlen(path);
    root += is_separator(path[root]);
    while (end > root && is_separator(path[end - 1]))
        end--;
    while (end > root && !is_separator(path[end - 1]))
        end--;
    while (end > root && is_separator(path[end - 1]))
        end--;
    return end ? pl_copy(path, end) : pl_strdup(".");
}

static HANDLE open_path(const char *path, DWORD access, DWORD disposition, os_privacy privacy)
{
    wchar_t *wide = win32_wide(path);
    HANDLE file = CreateFileW(wide, access, SHARE_ALL,
                              privacy == OS_PRIVATE ? win32_private() : NULL, disposition,
                              disposition == OPEN_EXISTING ? FILE_FLAG_BACKUP_SEMANTICS : 0, NULL);
    bool opened = win32_check(file != INVALID_HANDLE_VALUE);
    free(wide);
    return opened ? file : NULL;
}

static HANDLE open_existing(const char *path, DWORD access)
{
    return open_path(path, access, OPEN_EXISTING, OS_SHARED);
}

char *os_real_path(const char *path)
{
    HANDLE file = open_existing(path, 0);
    wchar_t *wide = pl_alloc(LONGEST_PATH, sizeof *wide);
    char *real = file && win32_check(GetFinalPathNameByHandleW(file, wide, LONGEST_PATH, 0) > 0)
                     ? win32_path(wide)
                     : NULL;
    free(wide);
    win32_close(file);
    return real;
}

char *os_current_folder(void)
{
    wchar_t *wide = _wgetcwd(NULL, 0);
    char *path = wide ? win32_path(wide) : NULL;
    free(wide);
    return path;
}

/* Everything lies beside plateau.exe, because that is where Windows looks for DLLs. */
char *os_install_path(const char *name)
{
    wchar_t *wide = pl_alloc(LONGEST_PATH, sizeof *wide);
    GetModuleFileNameW(NULL, wide, LONGEST_PATH);
    char *program = win32_path(wide);
    char *path = pl_format("%.*s%s%s", (int)(pl_file_name(program) - program), program, name,
                           strchr(name, '.') ? "" : ".exe");
    free(program);
    free(wide);
    return path;
}

bool os_describe(const char *path, os_file_info *info)
{
    *info = (os_file_info){ 0 };
    HANDLE file = open_existing(path, FILE_READ_ATTRIBUTES);
    BY_HANDLE_FILE_INFORMATION found;
    if (file && GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, &found)) {
        bool is_folder = found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
        *info = (os_file_info){ !is_folder,
                                is_folder,
                                (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow,
                                win32_unix_time(found.ftLastWriteTime),
                                found.dwVolumeSerialNumber,
                                (uint64_t)found.nFileIndexHigh << 32 | found.nFileIndexLow };
    }
    win32_close(file);
    return file != NULL;
}

static bool can_open(const char *path, DWORD access)
{
    HANDLE file = open_existing(path, access);
    win32_close(file);
    return file != NULL;
}

bool os_can_read(const char *path)
{
    return can_open(path, FILE_READ_DATA);
}

bool os_can_write(const char *path)
{
    return can_open(path, FILE_WRITE_DATA); /* of a folder: to add a file */
}

FILE *os_open_for_writing(const char *path, os_privacy privacy, bool append)
{
    HANDLE file = open_path(path, GENERIC_WRITE, append ? OPEN_ALWAYS : CREATE_ALWAYS, privacy);
    return file ? _fdopen(_open_osfhandle((intptr_t)file, append ? _O_APPEND : 0), "wb") : NULL;
}

bool os_replace(const char *from, const char *to)
{
    return win32_check(MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING));
}

bool os_make_private_file(const char *path)
{
    HANDLE file = open_path(path, GENERIC_WRITE, CREATE_NEW, OS_PRIVATE);
    win32_close(file);
    return file || can_open(path, 0);
}

bool os_make_folder(const char *path, os_privacy privacy)
{
    return win32_check(CreateDirectoryA(path, privacy == OS_PRIVATE ? win32_private() : NULL)) ||
           errno == EEXIST;
}

char *os_make_temporary_folder(pl_error *err)
{
    char parent[4 * MAX_PATH] = "";
    uv_os_tmpdir(parent, &(size_t){ sizeof parent });
    char *path = pl_format("%s/plateau-%016" PRIx64, parent, os_random());
    char *made = CreateDirectoryA(path, win32_private()) ? os_real_path(path) : NULL;
    if (!made)
        win32_fail(err, "make a directory in %s", parent);
    free(path);
    return made;
}

bool os_list_folder(const char *path, pl_strings *names)
{
    uv_fs_t request;
    bool listed = uv_fs_scandir(NULL, &request, path, 0, NULL) >= 0;
    if (!listed)
        errno = os_errno_of(uv_fs_get_system_error(&request));
    for (uv_dirent_t entry; listed && uv_fs_scandir_next(&request, &entry) == 0;)
        pl_strings_add(names, entry.name);
    uv_fs_req_cleanup(&request);
    return listed;
}

void os_remove_tree(const char *path)
{
    DWORD attributes = GetFileAttributesA(path);
    pl_strings names = { 0 };
    if (attributes & FILE_ATTRIBUTE_DIRECTORY && !(attributes & FILE_ATTRIBUTE_REPARSE_POINT))
        os_list_folder(path, &names);
    PL_EACH (name, names) {
        char *inner = pl_format("%s/%s", path, *name);
        os_remove_tree(inner);
        free(inner);
    }
    pl_strings_clear(&names);
    if (attributes & FILE_ATTRIBUTE_READONLY)
        SetFileAttributesA(path, FILE_ATTRIBUTE_NORMAL);
    if (attributes & FILE_ATTRIBUTE_DIRECTORY)
        RemoveDirectoryA(path);
    else
        DeleteFileA(path);
}

/* A lock can only be tested by taking it. So the holder's is exclusive and a tester's is shared:
 * two testers then do not take each other for a holder. */
struct os_locks {
    HANDLE file;
    PL_LIST(int64_t) held;
};

os_locks *os_locks_open(const char *path)
{
    os_locks locks = { .file = open_existing(path, GENERIC_READ) };
    return locks.file ? pl_copy(&locks, sizeof locks) : NULL;
}

static OVERLAPPED place_of(int64_t byte)
{
    uint64_t offset = FIRST_LOCKED_BYTE + byte;
    return (OVERLAPPED){ .Offset = (DWORD)offset, .OffsetHigh = offset >> 32 };
}

static bool try_lock(const os_locks *locks, int64_t byte, DWORD kind)
{
    OVERLAPPED place = place_of(byte);
    return LockFileEx(locks->file, kind | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place);
}

static void unlock(const os_locks *locks, int64_t byte)
{
    OVERLAPPED place = place_of(byte);
    UnlockFileEx(locks->file, 0, 1, 0, &place);
}

void os_locks_set(os_locks *locks, int64_t byte, bool held)
{
    if (!locks)
        return;
    unlock(locks, byte);
    PL_REMOVE(locks->held, byte);
    if (held)
        PL_PUSH(locks->held, byte);
    for (int i = 0; held && i < LOCK_TRIES && !try_lock(locks, byte, LOCKFILE_EXCLUSIVE_LOCK); i++)
        Sleep(1);
}

/* Through the holder's own handle, the first unlock would take the exclusive lock away. */
bool os_locks_held_by_another(const os_locks *locks, int64_t byte)
{
    if (!locks)
        return false;
    PL_EACH (own, locks->held)
        if (*own == byte)
            return false;
    if (!try_lock(locks, byte, 0))
        return GetLastError() == ERROR_LOCK_VIOLATION;
    unlock(locks, byte);
    return false;
}

void os_locks_close(os_locks *locks)
{
    if (locks) {
        CloseHandle(locks->file);
        free(locks->held.items);
    }
    free(locks);
}
