#include "store/model/runtime.h"

#include <string.h>

const pl_runtime_names pl_runtimes[PL_RUNTIMES] = {
    [PL_RUNTIME_JVM] = { "the JVM", "heap/jvm", "unseen/jvm" },
    [PL_RUNTIME_V8] = { "Node", "heap/v8", "unseen/v8" },
    [PL_RUNTIME_PYTHON] = { "Python", "heap/python", "unseen/python" },
    [PL_RUNTIME_LUA] = { "Lua", "heap/lua", "unseen/lua" },
    [PL_RUNTIME_GO] = { "Go", "heap/go", "unseen/go" },
    [PL_RUNTIME_DOTNET] = { ".NET", NULL, "unseen/dotnet" },
    [PL_RUNTIME_MONO] = { "Mono", NULL, "unseen/mono" },
    [PL_RUNTIME_RUBY] = { "Ruby", NULL, "unseen/ruby" },
};

pl_runtime pl_runtime_of_series(const char *name)
{
    pl_runtime runtime = 0;
    for (const pl_runtime_names *names = pl_runtimes; runtime < PL_RUNTIMES; runtime++, names++)
        if (!strcmp(name, names->unseen_series) ||
            (names->live_series && !strcmp(name, names->live_series)))
            break;
    return runtime;
}

pl_runtime pl_runtime_of_heap(const char *heap)
{
    for (pl_runtime runtime = 0; pl_runtimes[runtime].live_series; runtime++)
        if (!strcmp(heap, strchr(pl_runtimes[runtime].live_series, '/') + 1))
            return runtime;
    return PL_RUNTIMES;
}
