/* Runtimes are recognised by their modules, and not seen into. */
#include "probes/runtimes/process.h"

#include <string.h>
#include <windows.h>

#include <psapi.h>

enum { MOST_MODULES = 1024 };

const char *const process_no_access = "plateau does not see into runtimes on Windows";

static const struct {
    const char *prefix;
    pl_runtime runtime;
} signs[] = {
    { "jvm.dll", PL_RUNTIME_JVM },        { "node.exe", PL_RUNTIME_V8 },
    { "libnode.dll", PL_RUNTIME_V8 },     { "python.exe", PL_RUNTIME_PYTHON },
    { "pythonw.exe", PL_RUNTIME_PYTHON }, { "lua.exe", PL_RUNTIME_LUA },
    { "luajit.exe", PL_RUNTIME_LUA },     { "love.dll", PL_RUNTIME_LUA },
    { "coreclr.dll", PL_RUNTIME_DOTNET }, { "clr.dll", PL_RUNTIME_DOTNET },
    { "mono-2.0", PL_RUNTIME_MONO },      { "mono.dll", PL_RUNTIME_MONO },
    { "ruby.exe", PL_RUNTIME_RUBY },      { "rubyw.exe", PL_RUNTIME_RUBY },
};

process_survey process_survey_of(int pid)
{
    process_survey found = { .own_pid = pid };
    HANDLE process = OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, pid);
    if (!process)
        return found;
    HMODULE modules[MOST_MODULES];
    DWORD size = 0;
    EnumProcessModulesEx(process, modules, sizeof modules, &size, LIST_MODULES_ALL);
    for (size_t i = 0; i < PL_MIN(size, sizeof modules) / sizeof *modules; i++) {
        char name[MAX_PATH] = "";
        GetModuleBaseNameA(process, modules[i], name, sizeof name);
        for (size_t sign = 0; sign < PL_COUNT(signs); sign++)
            if (!_strnicmp(name, signs[sign].prefix, strlen(signs[sign].prefix)))
                found.hosts[signs[sign].runtime] = true;
    }
    CloseHandle(process);
    return found;
}

double process_private_bytes(int pid)
{
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    PROCESS_MEMORY_COUNTERS counters = { 0 };
    if (process) {
        GetProcessMemoryInfo(process, &counters, sizeof counters);
        CloseHandle(process);
    }
    return (double)counters.PagefileUsage;
}

process_memory *process_memory_open(int pid, bool for_writing)
{
    (void)pid, (void)for_writing;
    return NULL;
}

void process_memory_close(process_memory *memory)
{
    (void)memory;
}

bool process_memory_read(process_memory *memory, uint64_t address, void *bytes, size_t size)
{
    (void)memory, (void)address, (void)bytes, (void)size;
    return false;
}

bool process_memory_write(process_memory *memory, uint64_t address, const void *bytes, size_t size)
{
    (void)memory, (void)address, (void)bytes, (void)size;
    return false;
}

probe_loader *process_agent_loader(void)
{
    return NULL;
}
