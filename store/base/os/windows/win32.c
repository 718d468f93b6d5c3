#include "store/base/os/windows/win32.h"

#include <errno.h>
#include <inttypes.h>
#include <sddl.h>
#include <string.h>

#include "store/base/os/system.h"
#include "store/base/text.h"

#define UNIX_EPOCH_S 11644473600.0 /* since 1601 */

wchar_t *win32_wide(const char *text)
{
    int count = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = pl_alloc(count + 1, sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

char *win32_text(const wchar_t *wide)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = pl_alloc(size + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    return text;
}

char *win32_path(const wchar_t *wide)
{
    char *given = win32_text(wide);
    for (char *at = given; (at = strchr(at, '\\'));)
        *at = '/';
    char *path = pl_starts_with(given, "//?/UNC/") ? pl_format("/%s", given + strlen("//?/UNC"))
                 : pl_starts_with(given, "//?/")   ? pl_strdup(given + strlen("//?/"))
                                                   : pl_strdup(given);
    free(given);
    return path;
}

int os_errno_of(int system_code)
{
    switch (uv_translate_sys_error(system_code)) {
    case UV_ENOENT:
        return ENOENT;
    case UV_EACCES:
    case UV_EPERM:
    case UV_EROFS:
        return EACCES;
    case UV_EEXIST:
        return EEXIST;
    case UV_EBUSY:
        return EBUSY;
    case UV_ENOSPC:
        return ENOSPC;
    case UV_ENAMETOOLONG:
        return ENAMETOOLONG;
    default:
        return EIO;
    }
}

bool win32_fail(pl_error *err, const char *attempt, ...)
{
    DWORD code = GetLastError();
    char what[sizeof err->message], cause[512];
    va_list arguments;
    va_start(arguments, attempt);
    vsnprintf(what, sizeof what, attempt, arguments);
    va_end(arguments);
    DWORD size = FormatMessageA(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                    FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                NULL, code, 0, cause, sizeof cause, NULL);
    while (size && strchr(" .", cause[size - 1]))
        size--;
    pl_fail(err, "cannot %s: %.*s (error %lu)", what, (int)size, cause, code);
    err->code = os_errno_of((int)code);
    return false;
}

bool win32_check(BOOL succeeded)
{
    if (!succeeded)
        errno = os_errno_of((int)GetLastError());
    return succeeded;
}

void win32_close(HANDLE handle)
{
    if (handle && handle != INVALID_HANDLE_VALUE)
        CloseHandle(handle);
}

double win32_seconds(FILETIME time)
{
    return 1e-7 * (double)((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime);
}

double win32_unix_time(FILETIME time)
{
    return win32_seconds(time) - UNIX_EPOCH_S;
}

typedef union {
    TOKEN_USER token;
    char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
} process_user;

static bool read_user(HANDLE process, process_user *user)
{
    HANDLE token = NULL;
    bool read = OpenProcessToken(process, TOKEN_QUERY, &token) &&
                GetTokenInformation(token, TokenUser, user, sizeof *user, &(DWORD){ 0 });
    win32_close(token);
    return read;
}

bool win32_is_own_process(HANDLE process)
{
    process_user ours, theirs;
    return read_user(GetCurrentProcess(), &ours) && read_user(process, &theirs) &&
           EqualSid(ours.token.User.Sid, theirs.token.User.Sid);
}

static SECURITY_ATTRIBUTES private_attributes = { .nLength = sizeof private_attributes };

static void make_private_attributes(void)
{
    process_user user;
    char *name;
    if (!read_user(GetCurrentProcess(), &user) ||
        !ConvertSidToStringSidA(user.token.User.Sid, &name))
        return;
    char *rights = pl_format("D:P(A;OICI;FA;;;%s)(A;OICI;FA;;;SY)", name);
    ConvertStringSecurityDescriptorToSecurityDescriptorA(
        rights, SDDL_REVISION_1, &private_attributes.lpSecurityDescriptor, NULL);
    free(rights);
    LocalFree(name);
}

SECURITY_ATTRIBUTES *win32_private(void)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, make_private_attributes);
    return &private_attributes;
}

HANDLE win32_temporary_file(const void *bytes, size_t size)
{
    char folder[4 * MAX_PATH] = "";
    uv_os_tmpdir(folder, &(size_t){ sizeof folder });
    char *path = pl_format("%s/plateau-%016" PRIx64, folder, os_random());
    SECURITY_ATTRIBUTES inherited = *win32_private();
    inherited.bInheritHandle = TRUE;
    HANDLE file = CreateFileA(path, GENERIC_READ | GENERIC_WRITE, 0, &inherited, CREATE_NEW,
                              FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, NULL);
    free(path);
    if (file != INVALID_HANDLE_VALUE &&
        (!size || WriteFile(file, bytes, (DWORD)size, &(DWORD){ 0 }, NULL)) &&
        SetFilePointer(file, 0, NULL, FILE_BEGIN) == 0)
        return file;
    win32_close(file);
    return NULL;
}
