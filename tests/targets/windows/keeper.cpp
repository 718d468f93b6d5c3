// Keeps or loses a few blocks for each line of input, in each of the ways that the line names.
#include <windows.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP extern "C" __attribute__((noinline))

struct Voice {
    virtual void play()
    {
    }
    Voice *next = nullptr;
    char samples[200] = {};
};

struct link {
    link *next;
    char payload[300];
};

Voice *g_finished;
static link *g_branches;
static thread_local link *t_scratch;
static link *volatile passing;

// A macro, so that each user is a call site of its own.
#define PUSH_IN(heap, list)                                                 \
    do {                                                                    \
        link *node = static_cast<link *>(HeapAlloc(heap, 0, sizeof(link))); \
        node->next = (list);                                                \
        (list) = passing = node;                                            \
        passing = nullptr;                                                  \
    } while (0)
#define PUSH(list) PUSH_IN(GetProcessHeap(), list)

KEEP void finish()
{
    Voice *voice = new Voice;
    voice->next = g_finished;
    g_finished = voice;
}

KEEP void in_own_heap()
{
    static HANDLE heap = HeapCreate(0, 0, 0);
    PUSH_IN(heap, g_branches);
}

KEEP void in_thread_local()
{
    PUSH(t_scratch);
}

KEEP void in_committed()
{
    static void *page = VirtualAlloc(nullptr, 4096, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    PUSH(*static_cast<link **>(page));
}

KEEP void in_fiber_local()
{
    static DWORD slot = FlsAlloc(nullptr);
    link *list = static_cast<link *>(FlsGetValue(slot));
    PUSH(list);
    FlsSetValue(slot, list);
}

static void *main_fiber;

KEEP void WINAPI in_fiber(void *)
{
    for (link *list = nullptr;; SwitchToFiber(main_fiber))
        PUSH(list);
}

static void run_fiber()
{
    main_fiber = main_fiber ? main_fiber : ConvertThreadToFiber(nullptr);
    static void *job = CreateFiber(0, in_fiber, nullptr);
    SwitchToFiber(job);
}

static HANDLE asked = CreateEventW(nullptr, FALSE, FALSE, nullptr),
              answered = CreateEventW(nullptr, FALSE, FALSE, nullptr);

KEEP DWORD WINAPI in_thread(void *)
{
    for (link *list = nullptr; !WaitForSingleObject(asked, INFINITE); SetEvent(answered))
        PUSH(list);
    return 0;
}

static void run_thread()
{
    static HANDLE thread = CreateThread(nullptr, 0, in_thread, nullptr, 0, nullptr);
    if (thread)
        SignalObjectAndWait(asked, answered, INFINITE, FALSE);
}

KEEP void lose()
{
    link *list = nullptr;
    PUSH(list);
}

int main()
{
    static const struct {
        const char *name;
        void (*act)();
    } ways[] = { { "finish", finish },       { "heap", in_own_heap },
                 { "tls", in_thread_local }, { "committed", in_committed },
                 { "fls", in_fiber_local },  { "fiber", run_fiber },
                 { "thread", run_thread },   { "lose", lose } };
    puts("ready");
    char line[128];
    for (fflush(stdout); fgets(line, sizeof line, stdin); fflush(stdout)) {
        for (const auto &way : ways)
            if (strstr(line, way.name))
                way.act();
        puts("done");
    }
}
