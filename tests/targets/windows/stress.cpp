// Threads that come and go, free each other's blocks, make and destroy heaps, load and unload a
// DLL, throw, and commit pages, all at once. Each line of input is one such round, after which
// nothing is left but 100 bytes. After the round "exit", the process ends while its threads are at
// work.
#include <windows.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>

namespace
{

constexpr int THREADS = 8, SHARED = 256, STEPS = 3000;
void *volatile shared[SHARED];
volatile bool endless;

void check(bool right)
{
    if (!right)
        TerminateProcess(GetCurrentProcess(), 99);
}

void swap_shared(unsigned draw)
{
    size_t size = 1 + draw % (draw % 3 ? 24 : 3000);
    SetLastError(draw);
    void *block = HeapAlloc(GetProcessHeap(), 0, size);
    check(GetLastError() == draw);
    void *old = InterlockedExchangePointer(&shared[draw % SHARED], memset(block, 7, size));
    check(!old || *static_cast<char *>(old) == 7);
    HeapFree(GetProcessHeap(), 0, old);
}

void use_heap()
{
    HANDLE heap = HeapCreate(0, 0, 0);
    for (size_t size = 1; size < 2000000; size *= 3)
        HeapReAlloc(heap, 0, HeapAlloc(heap, 0, size), 2 * size);
    HeapDestroy(heap);
}

void use_plugin()
{
    HMODULE plugin = LoadLibraryW(L"late.dll");
    reinterpret_cast<void (*)(long)>(
        reinterpret_cast<void *>(GetProcAddress(plugin, "late_decode_frame")))(100);
    FreeLibrary(plugin);
}

void throw_and_catch()
{
    try {
        throw std::runtime_error(std::string(100, 'x'));
    } catch (const std::exception &error) {
        check(strlen(error.what()) == 100);
    }
}

DWORD WINAPI brief(void *)
{
    delete[] new char[50];
    return 0;
}

void start_and_join()
{
    HANDLE thread = CreateThread(nullptr, 0, brief, nullptr, 0, nullptr);
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

DWORD WINAPI work(void *)
{
    unsigned state = GetCurrentThreadId() ^ GetTickCount();
    for (int i = 0; i < STEPS || endless; i++) {
        unsigned draw = (state = state * 1664525 + 1013904223) >> 8;
        swap_shared(draw);
        if (i % 16 == 0)
            VirtualFree(VirtualAlloc(nullptr, 8192, MEM_COMMIT, PAGE_READWRITE), 0, MEM_RELEASE);
        if (i % 64 == 0)
            CloseHandle(CreateEventW(nullptr, FALSE, FALSE, nullptr));
        void (*const rarely[])() = { use_heap, use_plugin, throw_and_catch, start_and_join };
        if (i % 250 == 0)
            rarely[draw % 4]();
    }
    return 0;
}

} // namespace

int main()
{
    throw_and_catch();
    HANDLE own = HeapCreate(0, 0, 0), threads[THREADS];
    for (char line[16]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        endless = !strcmp(line, "exit\n");
        for (HANDLE &thread : threads)
            thread = CreateThread(nullptr, 0, work, nullptr, 0, nullptr);
        if (endless) {
            for (unsigned i = 0; i < 20000; i++)
                swap_shared(i * 7919);
            puts("done");
            fflush(stdout);
            ExitProcess(0);
        }
        WaitForMultipleObjects(THREADS, threads, TRUE, INFINITE);
        for (HANDLE thread : threads)
            CloseHandle(thread);
        for (void *volatile &block : shared)
            HeapFree(GetProcessHeap(), 0, InterlockedExchangePointer(&block, nullptr));
        HeapAlloc(own, 0, 100);
        puts("done");
    }
}
