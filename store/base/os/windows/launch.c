#include "store/base/os/windows/launch.h"

#include <string.h>

#include "store/base/os/windows/command_line.h"

#ifndef PROC_THREAD_ATTRIBUTE_JOB_LIST
#define PROC_THREAD_ATTRIBUTE_JOB_LIST ProcThreadAttributeValue(13, FALSE, TRUE, FALSE)
#endif

static launch_observer *_Atomic observer;

void launch_observe(launch_observer *new_observer)
{
    observer = new_observer;
}

/* The process is born in its job, so there is no moment at which it could outlive plateau. */
static bool set_attributes(LPPROC_THREAD_ATTRIBUTE_LIST list, launch_options *options)
{
    return UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_JOB_LIST, &options->job,
                                     sizeof options->job, NULL, NULL) &&
           UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, options->streams,
                                     sizeof options->streams, NULL, NULL);
}

/* Ctrl-C does not reach a new process group. Without a console of ours to share, the process would
 * open a window for one. */
static DWORD flags_for(const launch_options *options)
{
    DWORD console = options->needs_no_console ? DETACHED_PROCESS
                    : !GetConsoleCP()         ? CREATE_NO_WINDOW
                                              : 0;
    return CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT |
           CREATE_NEW_PROCESS_GROUP | console;
}

HANDLE launch_process(const launch_options *given, pl_error *err)
{
    launch_options options = *given;
    const char *name = options.command->items[0];
    char *program = command_line_find_program(name, options.directory, options.environment, err);
    if (!program)
        return NULL;
    wchar_t *line = command_line_of(&program, options.command), *file = win32_wide(program);
    wchar_t *environment = command_line_environment(options.environment);
    wchar_t *directory = options.directory ? win32_wide(options.directory) : NULL;
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 2, 0, &size);
    STARTUPINFOEXW start = { .StartupInfo = { .cb = sizeof start,
                                              .dwFlags = STARTF_USESTDHANDLES,
                                              .hStdInput = options.streams[0],
                                              .hStdOutput = options.streams[1],
                                              .hStdError = options.streams[2] },
                             .lpAttributeList = pl_alloc(size, 1) };
    InitializeProcThreadAttributeList(start.lpAttributeList, 2, 0, &size);
    PROCESS_INFORMATION made = { 0 };
    if (set_attributes(start.lpAttributeList, &options) &&
        CreateProcessW(file, line, NULL, NULL, TRUE, flags_for(&options), environment, directory,
                       &start.StartupInfo, &made)) {
        if (observer)
            observer(made.hProcess, options.environment);
        ResumeThread(made.hThread);
        CloseHandle(made.hThread);
    } else {
        win32_fail(err, "run %s", name);
    }
    DeleteProcThreadAttributeList(start.lpAttributeList);
    free(start.lpAttributeList);
    free(directory);
    free(environment);
    free(file);
    free(line);
    free(program);
    return made.hProcess;
}
