/* A walk over a process's regions must not keep it from ending. This program is also the target. */
#include <string.h>

#include "probes/process/windows/address_space.h"
#include "probes/wire/windows/injection.h"
#include "store/base/os/windows/job.h"
#include "tests/unit/unit.h"

enum { THREADS = 4, WALKERS = 4, TRIES = 10, STATUS = 7, HUNG_MS = 60000 };

static DWORD WINAPI commit_pages(void *unused)
{
    while (VirtualFree(VirtualAlloc(NULL, 1 << 20, MEM_COMMIT, PAGE_READWRITE), 0, MEM_RELEASE))
        continue;
    return 0;
}

static void end_among_busy_threads(const char *how)
{
    for (int i = 0; i < THREADS; i++)
        CreateThread(NULL, 0, commit_pages, NULL, 0, NULL);
    Sleep(20);
    if (!strcmp(how, "exit"))
        ExitProcess(STATUS);
    TerminateProcess(GetCurrentProcess(), STATUS);
}

static PROCESS_INFORMATION start_with_probe(const char *how)
{
    char self[MAX_PATH], line[32];
    GetModuleFileNameA(NULL, self, sizeof self);
    snprintf(line, sizeof line, "target %s", how);
    wire_settings settings = { 0 };
    snprintf(settings.library, sizeof settings.library, "%.*s\\plateau-probe.dll",
             (int)(strrchr(self, '\\') - self), self);
    PROCESS_INFORMATION made;
    assert_true(CreateProcessA(self, line, NULL, NULL, FALSE, CREATE_SUSPENDED, NULL, NULL,
                               &(STARTUPINFOA){ .cb = sizeof(STARTUPINFOA) }, &made));
    assert_true(wire_inject(made.hProcess, &settings));
    ResumeThread(made.hThread);
    CloseHandle(made.hThread);
    return made;
}

static DWORD WINAPI walk_until_it_ends(void *process)
{
    while (WaitForSingleObject(process, 0) == WAIT_TIMEOUT)
        address_space_of(process);
    return 0;
}

static void ends_while_it_is_walked(void **how)
{
    for (int i = 0; i < TRIES; i++) {
        HANDLE process = start_with_probe(*how).hProcess;
        HANDLE walkers[WALKERS];
        for (int w = 0; w < WALKERS; w++)
            walkers[w] = CreateThread(NULL, 0, walk_until_it_ends, process, 0, NULL);
        if (WaitForMultipleObjects(WALKERS, walkers, TRUE, HUNG_MS) == WAIT_TIMEOUT)
            TerminateProcess(process, 1);
        assert_int_equal(job_exit_of(process).status, STATUS);
        for (int w = 0; w < WALKERS; w++)
            CloseHandle(walkers[w]);
        CloseHandle(process);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        end_among_busy_threads(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(ends_while_it_is_walked, "exit"),
        cmocka_unit_test_prestate(ends_while_it_is_walked, "terminate"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
