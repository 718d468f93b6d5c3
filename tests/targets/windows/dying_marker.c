/* Stands in for plateau-holders: suspends a process's threads, notes how many, and dies. */
#include <windows.h>

#include <stdio.h>
#include <stdlib.h>
#include <tlhelp32.h>

int main(int argc, char **argv)
{
    DWORD pid = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    puts("{\"paused\":true}");
    fflush(stdout);
    HANDLE list = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 entry = { .dwSize = sizeof entry };
    int paused = 0;
    for (BOOL more = Thread32First(list, &entry); more; more = Thread32Next(list, &entry))
        if (entry.th32OwnerProcessID == pid)
            paused += !SuspendThread(OpenThread(THREAD_SUSPEND_RESUME, FALSE, entry.th32ThreadID));
    FILE *note = fopen("paused", "w");
    fprintf(note, "%d", paused);
    fclose(note);
    TerminateProcess(GetCurrentProcess(), 1);
}
