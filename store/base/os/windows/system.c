#include "store/base/os/system.h"

#include <fcntl.h>
#include <io.h>
#include <malloc.h>
#include <string.h>
#include <time.h>

#include "store/base/os/windows/console.h"
#include "store/base/os/windows/win32.h"

const char os_null_device[] = "NUL";

/* The C runtime would end the process, as over a time that it cannot format. */
static void ignore_invalid_parameter(const wchar_t *expression, const wchar_t *function,
                                     const wchar_t *file, unsigned line, uintptr_t reserved)
{
    (void)expression, (void)function, (void)file, (void)line, (void)reserved;
}

void os_start(void)
{
    if (GetACP() != CP_UTF8) {
        fputs("plateau: this needs Windows 10 version 1903 or later\n", stderr);
        exit(pl_fatal_status);
    }
    _set_invalid_parameter_handler(ignore_invalid_parameter);
    /* Children inherit this: a crash or a missing DLL must not wait for a click all night. */
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
    _setmode(_fileno(stdin), _O_BINARY);
    console_start();
}

void os_raise_file_limit(void)
{
    enum { MOST_STREAMS = 2048 };
    _setmaxstdio(MOST_STREAMS);
}

void os_trim_memory(void)
{
    _heapmin();
}

static double cpu_time_s(HANDLE thread)
{
    FILETIME created, ended, kernel = { 0 }, user = { 0 };
    GetThreadTimes(thread, &created, &ended, &kernel, &user);
    return win32_seconds(kernel) + win32_seconds(user);
}

/* The performance counter is fine enough, but runs on while the machine sleeps. The two coarse
 * clocks tell for how long it has slept. */
static double awake_s(void)
{
    static _Atomic double asleep_s;
    ULONGLONG awake_ticks;
    double uptime_s = 1e-3 * (double)GetTickCount64();
    QueryUnbiasedInterruptTime(&awake_ticks);
    double gap_s = uptime_s - 1e-7 * (double)awake_ticks;
    if (gap_s > asleep_s + 1)
        asleep_s = gap_s - 0.5; /* less than it was, so that this clock never steps back */
    return 1e-9 * (double)uv_hrtime() - asleep_s;
}

double os_time_s(os_clock clock)
{
    if (clock == OS_CLOCK_AWAKE)
        return awake_s();
    if (clock == OS_CLOCK_UPTIME)
        return 1e-9 * (double)uv_hrtime();
    if (clock == OS_CLOCK_THREAD_CPU)
        return cpu_time_s(GetCurrentThread());
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return win32_unix_time(now);
}

int64_t os_utc_offset_s(int64_t unix_s)
{
    struct tm parts;
    return localtime_s(&parts, &(time_t){ unix_s }) ? 0 : _mkgmtime(&parts) - unix_s;
}

int os_compare_variables(const char *a, const char *b, size_t length)
{
    return strncasecmp(a, b, length);
}

pl_strings os_environment(void)
{
    pl_strings environment = { 0 };
    wchar_t *block = GetEnvironmentStringsW();
    for (const wchar_t *entry = block; entry && *entry; entry += wcslen(entry) + 1)
        if (*entry != '=') /* cmd.exe's notes of each drive's folder */
            PL_PUSH(environment, win32_text(entry));
    FreeEnvironmentStringsW(block);
    return environment;
}
