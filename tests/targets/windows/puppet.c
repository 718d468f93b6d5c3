/* Does as it is told, like the puppet of ../process: first by each argument, then by each line of
 * input, which it answers with "done". An order is a word and a number. */
#include "puppet.h"

#include <shellapi.h>
#include <stdio.h>

long cycle;

static void *touched(long bytes)
{
    return kept = memset(malloc(bytes), 1, bytes);
}

static void churn(long bytes)
{
    free(touched(bytes));
    play_level();
}

static KEEP void leak(long bytes)
{
    touched(bytes);
}

static void hold(long mebibytes)
{
    memset(VirtualAlloc(NULL, mebibytes << 20, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE), 1,
           mebibytes << 20);
}

static void fill_cache(long entries)
{
    static void *cache[1024];
    free(cache[cycle % entries]);
    cache[cycle % entries] = touched(64 << 10);
}

typedef struct {
    HANDLE orders, replies;
} child;

static void await_line(const child *c)
{
    for (char last = 0; last != '\n';)
        if (!ReadFile(c->replies, &last, 1, &(DWORD){ 0 }, NULL))
            abort();
}

/* With an empty environment, where nothing can tell it of the probe. */
static child start_child(const wchar_t *arguments)
{
    SECURITY_ATTRIBUTES inherited = { sizeof inherited, NULL, TRUE };
    STARTUPINFOW start = { .cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES };
    child c;
    CreatePipe(&start.hStdInput, &c.orders, &inherited, 0);
    CreatePipe(&c.replies, &start.hStdOutput, &inherited, 0);
    SetHandleInformation(c.orders, HANDLE_FLAG_INHERIT, 0);
    SetHandleInformation(c.replies, HANDLE_FLAG_INHERIT, 0);
    wchar_t self[1024], line[64] = L"puppet.exe ";
    GetModuleFileNameW(NULL, self, 1024);
    PROCESS_INFORMATION made;
    if (!CreateProcessW(self, wcscat(line, arguments), NULL, NULL, TRUE, 0, "A=1\0", NULL, &start,
                        &made))
        abort();
    HANDLE theirs[] = { start.hStdInput, start.hStdOutput, made.hThread, made.hProcess };
    for (int i = 0; i < 4; i++)
        CloseHandle(theirs[i]);
    await_line(&c);
    return c;
}

static void leak_in_child(long bytes)
{
    static child c;
    if (!c.orders)
        c = start_child(L"");
    char line[32];
    WriteFile(c.orders, line, sprintf(line, "leak %ld\n", bytes), &(DWORD){ 0 }, NULL);
    await_line(&c);
}

static void start_idlers(long count)
{
    while (count--)
        start_child(L"idle");
}

static void idle(long unused)
{
    (void)unused;
    puts("ready");
    fflush(stdout);
    Sleep(INFINITE);
}

static KEEP void crash_in(long when)
{
    spawn_actors(16);
    if (cycle == when) {
        puts("last words");
        fflush(stdout);
        kept = NULL;
        *(volatile int *)kept = 1; // NOLINT(clang-analyzer-core.NullDereference)
    }
}

static void crash_a_child(long when)
{
    if (cycle != when)
        return;
    child c = start_child(L"\"crash 0\"");
    while (ReadFile(c.replies, &(char){ 0 }, 1, &(DWORD){ 0 }, NULL))
        continue;
}

static void hang_in(long when)
{
    if (cycle == when)
        Sleep(INFINITE);
}

static void exit_in(long when)
{
    if (cycle == when)
        exit(0);
}

static void complain_in(long when)
{
    if (cycle == when)
        puts("error: no such level");
}

static void flood(long lines)
{
    while (lines--)
        fputs("the quick brown fox jumps over the lazy dog, again and again and again\n", stdout);
}

static DWORD WINAPI drip(void *bytes)
{
    for (;; Sleep(10))
        touched((long)(intptr_t)bytes);
    return 0;
}

static void start_dripping(long bytes)
{
    CloseHandle(CreateThread(NULL, 0, drip, (void *)(intptr_t)bytes, 0, NULL));
}

static void write_pid_file(long unused)
{
    (void)unused;
    FILE *file = fopen("pid", "w");
    fprintf(file, "%lu", GetCurrentProcessId());
    fclose(file);
}

static void print_wide(const wchar_t *text)
{
    char bytes[4096] = "";
    WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, sizeof bytes, NULL, NULL);
    printf("<%s>", bytes);
}

/* Shows the words after this one, a variable, and the program's first import. */
static void show_start(long unused)
{
    (void)unused;
    int count;
    wchar_t **words = CommandLineToArgvW(GetCommandLineW(), &count), word[256] = L"";
    for (int i = 2; i < count; i++)
        print_wide(words[i]);
    GetEnvironmentVariableW(L"WORD", word, 256);
    print_wide(word);
    const char *base = (const char *)GetModuleHandleW(NULL);
    const IMAGE_NT_HEADERS *headers =
        (const void *)(base + ((const IMAGE_DOS_HEADER *)base)->e_lfanew);
    const IMAGE_IMPORT_DESCRIPTOR *first =
        (const void *)(base + headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT]
                                  .VirtualAddress);
    printf("\n%s\n", base + first->Name);
    exit(0);
}

static const order orders[] = {
    { "churn", churn },
    { "leak", leak },
    { "hold", hold },
    { "cache", fill_cache },
    { "child", leak_in_child },
    { "idlers", start_idlers },
    { "idle", idle },
    { "crash", crash_in },
    { "crash-child", crash_a_child },
    { "hang", hang_in },
    { "exit", exit_in },
    { "complain", complain_in },
    { "flood", flood },
    { "pid-file", write_pid_file },
    { "drip", start_dripping },
    { "show", show_start },
    { 0 },
};

static KEEP void obey(const char *line)
{
    size_t length = strcspn(line, " \r\n");
    const order *tables[] = { orders, heap_orders };
    for (int i = 0; i < 2; i++)
        for (const order *o = tables[i]; o->word; o++)
            if (strlen(o->word) == length && !strncmp(o->word, line, length)) {
                o->act(strtol(line + length, NULL, 10));
                kept = NULL;
                return;
            }
    abort();
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        obey(argv[i]);
    puts("ready");
    char line[128];
    for (fflush(stdout); fgets(line, sizeof line, stdin); fflush(stdout)) {
        cycle++;
        obey(line);
        puts("done");
    }
    return 0;
}
