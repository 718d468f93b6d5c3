/* The puppet's orders that lose memory or handles in the ways that Windows has, or seem to. */
#include <setjmp.h>

#include "puppet.h"

#define USE_PIX
#include "pix3.h"

KEEP void play_level(void)
{
    void *blocks[200];
    for (int i = 0; i < 200; i++) {
        size_t size = 1 + (cycle * 31 + i * 97) % 2000;
        kept = blocks[i] = memset(malloc(size), 1, size);
        if (i % 8 == 0)
            kept = blocks[i] = realloc(blocks[i], size * 3);
    }
    for (int i = 0; i < 200; i++)
        free(blocks[i]);
    middleware_release_tree(middleware_make_tree());
}

INLINE void *copy_name(void)
{
    return memset(malloc(1000), 1, 1000);
}

KEEP void spawn_actors(long count)
{
    while (count--)
        kept = copy_name();
}

static KEEP void plant_forest(long trees)
{
    while (trees--)
        kept = middleware_make_tree();
}

static KEEP HANDLE open_level_heap(long blocks)
{
    HANDLE heap = HeapCreate(0, 0, 0);
    while (blocks--)
        kept = memset(HeapAlloc(heap, 0, 1000), 1, 1000);
    return heap;
}

static KEEP void abandon_level_heap(long blocks)
{
    kept = open_level_heap(blocks);
}

/* No block is ever freed: they all go with their heap. */
static void swap_level_heap(long blocks)
{
    static HANDLE current;
    HANDLE next = open_level_heap(blocks);
    if (current)
        HeapDestroy(current);
    current = next;
}

/* Reserves eight times as much, commits twice as much, twice over, and gives half back. */
static KEEP void map_stream_buffer(long bytes)
{
    char *range = VirtualAlloc(NULL, 8ull * bytes, MEM_RESERVE, PAGE_NOACCESS);
    VirtualAlloc(range, bytes, MEM_COMMIT, PAGE_READWRITE);
    memset(VirtualAlloc(range, 2ull * bytes, MEM_COMMIT, PAGE_READWRITE), 1, 2ull * bytes);
    VirtualFree(range + bytes, bytes, MEM_DECOMMIT);
    VirtualFree(VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE), 0,
                MEM_RELEASE);
}

static KEEP void open_fences(long count)
{
    while (count--)
        kept = CreateEventW(NULL, FALSE, FALSE, NULL);
    CloseHandle(CreateMutexW(NULL, FALSE, NULL));
}

static void lose_view(long bytes)
{
    HANDLE section = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, bytes, NULL);
    kept = MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0);
    CloseHandle(section);
}

static void lose_file_view(long unused)
{
    (void)unused;
    char path[1024];
    GetModuleFileNameA(NULL, path, sizeof path);
    HANDLE file = CreateFileA(path, GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    HANDLE section = CreateFileMappingW(file, NULL, PAGE_READONLY, 0, 0, NULL);
    kept = MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0);
    CloseHandle(section);
    CloseHandle(file);
}

static void lose_reservation(long bytes)
{
    kept = VirtualAlloc(NULL, bytes, MEM_RESERVE, PAGE_NOACCESS);
}

static KEEP void open_keys(long count)
{
    while (count--)
        RegOpenKeyW(HKEY_CURRENT_USER, L"Software", &(HKEY){ NULL });
}

static KEEP HMODULE use_plugin(long bytes)
{
    HMODULE plugin = LoadLibraryW(L"late.dll");
    void (*decode)(long) = (void *)GetProcAddress(plugin, "late_decode_frame");
    decode(bytes);
    return plugin;
}

static void keep_plugin(long bytes)
{
    if (cycle > 3)
        kept = use_plugin(bytes);
}

static void reload_plugin(long bytes)
{
    FreeLibrary(use_plugin(bytes));
}

static jmp_buf after_failure;

static LONG CALLBACK leave_heap(EXCEPTION_POINTERS *exception)
{
    if (exception->ExceptionRecord->ExceptionCode == STATUS_NO_MEMORY)
        longjmp(after_failure, 1);
    return EXCEPTION_CONTINUE_SEARCH;
}

static void fail_by_exception(long unused)
{
    (void)unused;
    SetUnhandledExceptionFilter(leave_heap);
    if (!setjmp(after_failure)) {
        kept = HeapAlloc(GetProcessHeap(), HEAP_GENERATE_EXCEPTIONS, 1ull << 50);
        abort();
    }
}

/* These frames keep rbp, and are large. */
static KEEP void with_alloca(long count)
{
    kept = memset(__builtin_alloca(5000 + cycle % 7 * 16), 1, 5000);
    spawn_actors(count);
    kept = NULL;
}

static KEEP void with_large_frame(long count)
{
    char room[600000];
    kept = room;
    with_alloca(count);
    kept = NULL;
}

static void *main_fiber;

static KEEP void WINAPI run_job(void *count)
{
    for (;;) {
        with_large_frame((long)(intptr_t)count);
        SwitchToFiber(main_fiber);
    }
}

static void leak_in_fiber(long count)
{
    static void *job;
    if (!job) {
        main_fiber = ConvertThreadToFiber(NULL);
        job = CreateFiber(0, run_job, (void *)(intptr_t)count);
    }
    SwitchToFiber(job);
}

static KEEP void take_from_pool(long bytes)
{
    plateau_heap_name(7, "pool");
    PIXRecordMemoryAllocationEvent(7, (void *)(intptr_t)(cycle << 16), bytes, 0);
    plateau_gauge("levels", cycle);
}

static void drive_itself(long cycles)
{
    for (cycle = 1; cycle <= cycles; cycle++) {
        spawn_actors(4);
        plateau_cycle(cycle % 2 ? "town" : "swamp");
    }
    exit(0);
}

const order heap_orders[] = {
    { "actors", spawn_actors },
    { "trees", plant_forest },
    { "abandon-heap", abandon_level_heap },
    { "swap-heap", swap_level_heap },
    { "commit", map_stream_buffer },
    { "events", open_fences },
    { "view", lose_view },
    { "file-view", lose_file_view },
    { "reserve", lose_reservation },
    { "keys", open_keys },
    { "plugin", keep_plugin },
    { "reload", reload_plugin },
    { "exception", fail_by_exception },
    { "fiber", leak_in_fiber },
    { "pool", take_from_pool },
    { "drive", drive_itself },
    { 0 },
};
