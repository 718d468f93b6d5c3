#include "store/base/os/windows/console.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>

#include "store/base/buffer.h"
#include "store/base/os/system.h"
#include "store/base/os/windows/win32.h"

enum { MAX_PENDING_BYTES = 64 << 10, WRITE_WAIT_MS = 200, LAST_WAIT_MS = 2000 };

static const DWORD output_streams[] = { STD_OUTPUT_HANDLE, STD_ERROR_HANDLE };
static UINT original_code_page;
static DWORD original_modes[PL_COUNT(output_streams)];

/* A write waits for as long as the user has text selected, and Windows cannot tell in advance. So a
 * thread does the writing. */
static struct {
    SRWLOCK lock;
    CONDITION_VARIABLE changed;
    pl_buffer pending;
    bool started, writing, stalled;
} writer;

static DWORD WINAPI write_for_ever(void *unused)
{
    (void)unused;
    AcquireSRWLockExclusive(&writer.lock);
    for (;;) {
        while (!writer.pending.size)
            SleepConditionVariableSRW(&writer.changed, &writer.lock, INFINITE, 0);
        DWORD size = (DWORD)writer.pending.size;
        char *text = pl_buffer_take(&writer.pending);
        writer.writing = true;
        ReleaseSRWLockExclusive(&writer.lock);
        WriteFile(GetStdHandle(STD_ERROR_HANDLE), text, size, &size, NULL);
        free(text);
        AcquireSRWLockExclusive(&writer.lock);
        writer.writing = writer.stalled = false;
        WakeAllConditionVariable(&writer.changed);
    }
    return 0;
}

/* Needs the lock. The wait keeps the text in order with what goes through stdio. */
static void await_writer(DWORD wait_ms)
{
    while (!writer.stalled && (writer.pending.size || writer.writing))
        writer.stalled = !SleepConditionVariableSRW(&writer.changed, &writer.lock, wait_ms, 0);
}

void os_console_write(const char *text)
{
    AcquireSRWLockExclusive(&writer.lock);
    if (!writer.started)
        writer.started = CreateThread(NULL, 0, write_for_ever, NULL, 0, NULL) != NULL;
    if (writer.pending.size < MAX_PENDING_BYTES)
        for (; *text; text++)
            pl_buffer_add(&writer.pending, *text == '\n' ? "\r\n" : text, *text == '\n' ? 2 : 1);
    WakeAllConditionVariable(&writer.changed);
    await_writer(WRITE_WAIT_MS);
    ReleaseSRWLockExclusive(&writer.lock);
}

static void finish(void)
{
    AcquireSRWLockExclusive(&writer.lock);
    writer.stalled = false;
    await_writer(LAST_WAIT_MS);
    ReleaseSRWLockExclusive(&writer.lock);
    if (original_code_page)
        SetConsoleOutputCP(original_code_page);
    for (size_t i = PL_COUNT(output_streams); i--;)
        if (original_modes[i])
            SetConsoleMode(GetStdHandle(output_streams[i]), original_modes[i]);
}

void console_start(void)
{
    original_code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    for (size_t i = 0; i < PL_COUNT(output_streams); i++) {
        HANDLE stream = GetStdHandle(output_streams[i]);
        if (GetConsoleMode(stream, &original_modes[i]))
            SetConsoleMode(stream, original_modes[i] | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
    atexit(finish);
}

int os_terminal_columns(FILE *stream)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    return GetConsoleScreenBufferInfo((HANDLE)_get_osfhandle(_fileno(stream)), &screen)
               ? screen.srWindow.Right - screen.srWindow.Left + 1
               : 0;
}

void os_make_binary(FILE *stream)
{
    fflush(stream);
    _setmode(_fileno(stream), _O_BINARY);
}

/* The C runtime has no errno of its own for a pipe that is being closed. */
bool os_reader_is_gone(int code)
{
    return code == EPIPE || (code == EINVAL && _doserrno == ERROR_NO_DATA);
}
