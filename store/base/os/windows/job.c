#include "store/base/os/windows/job.h"

#include <string.h>

#include "store/base/os/system.h"
#include "store/base/text.h"
#include "store/base/units.h"

static pl_label name_of(int id)
{
    pl_label name;
    snprintf(name.text, sizeof name.text, "Local\\plateau-tree-%d", id);
    return name;
}

HANDLE job_with_id(int id)
{
    return OpenJobObjectA(JOB_OBJECT_QUERY, FALSE, name_of(id).text);
}

HANDLE job_create(int *id)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
        .BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    };
    HANDLE job = NULL;
    do {
        win32_close(job);
        *id = (int)(os_random() >> 33) | 1;
        job = CreateJobObjectA(NULL, name_of(*id).text);
    } while (job && GetLastError() == ERROR_ALREADY_EXISTS);
    if (job &&
        SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits))
        return job;
    win32_close(job);
    return NULL;
}

bool job_members(HANDLE job, process_ids *ids)
{
    ids->count = 0;
    JOBOBJECT_BASIC_PROCESS_ID_LIST *list = NULL;
    bool listed = false, too_small = true;
    for (DWORD size = 1024; too_small; size *= 4) {
        list = pl_resize(list, size, 1);
        listed = QueryInformationJobObject(job, JobObjectBasicProcessIdList, list, size, NULL);
        too_small = !listed && GetLastError() == ERROR_MORE_DATA;
    }
    const ULONG_PTR *found = list->ProcessIdList;
    for (DWORD i = 0; listed && i < list->NumberOfProcessIdsInList; i++)
        PL_PUSH(*ids, (DWORD)found[i]);
    free(list);
    return listed;
}

typedef struct {
    process_ids members;
    bool any;
} window_search;

static BOOL CALLBACK close_if_member(HWND window, LPARAM context)
{
    window_search *search = (window_search *)context;
    DWORD owner = 0;
    GetWindowThreadProcessId(window, &owner);
    PL_EACH (id, search->members)
        if (*id == owner && IsWindowVisible(window))
            search->any |= PostMessageW(window, WM_CLOSE, 0, 0);
    return TRUE;
}

bool job_close_windows(HANDLE job)
{
    window_search search = { 0 };
    if (job_members(job, &search.members))
        EnumDesktopWindows(GetThreadDesktop(GetCurrentThreadId()), close_if_member,
                           (LPARAM)&search);
    free(search.members.items);
    return search.any;
}

bool job_is_unborn(HANDLE process)
{
    wchar_t path[MAX_PATH];
    return !QueryFullProcessImageNameW(process, 0, path, &(DWORD){ PL_COUNT(path) }) &&
           GetLastError() == ERROR_INVALID_HANDLE;
}

char *job_program_of(HANDLE process)
{
    wchar_t path[4096];
    return QueryFullProcessImageNameW(process, 0, path, &(DWORD){ PL_COUNT(path) })
               ? win32_path(path)
               : NULL;
}

bool job_is_system_helper(const char *program)
{
    /* The last two are Wine's desktop and its crash reporter. */
    static const char *const helpers[] = { "conhost.exe", "WerFault.exe", "explorer.exe",
                                           "winedbg.exe" };
    wchar_t wide[MAX_PATH] = L"";
    GetSystemWindowsDirectoryW(wide, MAX_PATH);
    char *folder = win32_path(wide);
    bool is = false;
    for (size_t i = 0; program && i < PL_COUNT(helpers); i++)
        is |= !strcasecmp(pl_file_name(program), helpers[i]) &&
              !strncasecmp(program, folder, strlen(folder));
    free(folder);
    return is;
}

static const struct {
    DWORD code;
    const char *name;
} exceptions[] = {
    { 0x40000015, "STATUS_FATAL_APP_EXIT" },
    { 0x80000001, "EXCEPTION_GUARD_PAGE" },
    { 0x80000002, "EXCEPTION_DATATYPE_MISALIGNMENT" },
    { 0x80000003, "EXCEPTION_BREAKPOINT" },
    { 0xC0000005, "EXCEPTION_ACCESS_VIOLATION" },
    { 0xC0000006, "EXCEPTION_IN_PAGE_ERROR" },
    { 0xC0000008, "EXCEPTION_INVALID_HANDLE" },
    { 0xC0000017, "STATUS_NO_MEMORY" },
    { 0xC000001D, "EXCEPTION_ILLEGAL_INSTRUCTION" },
    { 0xC000007B, "STATUS_INVALID_IMAGE_FORMAT" },
    { 0xC000008E, "EXCEPTION_FLT_DIVIDE_BY_ZERO" },
    { 0xC0000090, "EXCEPTION_FLT_INVALID_OPERATION" },
    { 0xC0000094, "EXCEPTION_INT_DIVIDE_BY_ZERO" },
    { 0xC0000095, "EXCEPTION_INT_OVERFLOW" },
    { 0xC0000096, "EXCEPTION_PRIV_INSTRUCTION" },
    { 0xC00000FD, "EXCEPTION_STACK_OVERFLOW" },
    { 0xC0000135, "STATUS_DLL_NOT_FOUND" },
    { 0xC0000139, "STATUS_ENTRYPOINT_NOT_FOUND" },
    { 0xC000013A, "STATUS_CONTROL_C_EXIT" },
    { 0xC0000142, "STATUS_DLL_INIT_FAILED" },
    { 0xC0000374, "STATUS_HEAP_CORRUPTION" },
    { 0xC0000409, "STATUS_STACK_BUFFER_OVERRUN" },
    { 0xC0000417, "STATUS_INVALID_CRUNTIME_PARAMETER" },
    { 0xC0000420, "STATUS_ASSERTION_FAILURE" },
    { 0xC0000602, "STATUS_FAIL_FAST_EXCEPTION" },
    { 0xE0434352, "an unhandled .NET exception" },
    { 0xE06D7363, "an unhandled C++ exception" },
};

/* A process that dies of an exception exits with its code. Those of the system are errors of
 * facility 0, which exit(-1) is not. */
process_exit job_exit_with(DWORD code)
{
    const char *name = code >> 16 == 0xC000 ? "an exception" : NULL;
    for (size_t i = 0; i < PL_COUNT(exceptions); i++)
        if (exceptions[i].code == code)
            name = exceptions[i].name;
    process_exit how = { .kind = name ? EXIT_CRASH : EXIT_NORMAL,
                         .status = (int)code,
                         .fault = name && code != CONTROL_C_EXIT };
    if (name)
        snprintf(how.cause, sizeof how.cause, "%s (0x%08lX)", name, code);
    return how;
}

process_exit job_exit_of(HANDLE process)
{
    DWORD code;
    return GetExitCodeProcess(process, &code) ? job_exit_with(code)
                                              : (process_exit){ .kind = EXIT_UNKNOWN };
}
