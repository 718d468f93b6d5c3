#include "store/model/series.h"

#include <stdio.h>
#include <string.h>

#include "store/base/text.h"
#include "store/model/runtime.h"

/* A name that ends in a slash stands for all that begin with it. The first match counts. */
static const struct {
    const char *name;
    pl_series_kind kind;
} kinds[] = {
    { "process/private", PL_SERIES_PRIVATE },
    { "process/virtual", PL_SERIES_VIRTUAL },
    { "process/shared-unseen", PL_SERIES_SHARED_UNSEEN },
    { "process/fds", PL_SERIES_DESCRIPTORS },
    { "process/handles", PL_SERIES_HANDLES },
    { "process/gdi", PL_SERIES_GDI_OBJECTS },
    { "process/user", PL_SERIES_USER_OBJECTS },
    { "process/threads", PL_SERIES_THREADS },
    { "process/mappings", PL_SERIES_MAPPINGS },
    { "process/children", PL_SERIES_CHILDREN },
    { "heap/malloc", PL_SERIES_MALLOC },
    { "heap/mmap", PL_SERIES_MMAP },
    { "heap/ProcessHeap", PL_SERIES_MALLOC },
    { "heap/VirtualAlloc", PL_SERIES_MMAP },
    { "heap/stacks", PL_SERIES_THREAD_STACKS },
    { "heap/", PL_SERIES_CUSTOM_HEAP },
    { "import/", PL_SERIES_IMPORTED },
    { "ledger/static", PL_SERIES_RESIDENT_STATIC },
    { "ledger/stacks", PL_SERIES_RESIDENT_STACKS },
    { "ledger/mmap", PL_SERIES_RESIDENT_MMAP },
    { "ledger/malloc", PL_SERIES_RESIDENT_MALLOC },
    { "ledger/slack", PL_SERIES_RESIDENT_SLACK },
    { "ledger/unexplained", PL_SERIES_RESIDENT_UNEXPLAINED },
    { "library/", PL_SERIES_BREAKDOWN },
    { "executable/", PL_SERIES_BREAKDOWN },
    { "gauge/", PL_SERIES_GAUGE },
    { "programs/joined", PL_SERIES_PROGRAMS_JOINED },
    { "programs/left", PL_SERIES_PROGRAMS_LEFT },
    { "unseen/", PL_SERIES_UNSEEN },
    { PL_GO_MAPPED_SERIES, PL_SERIES_GO_MAPPED },
};

/* On Windows, the heaps that a module has made are named after it. */
static bool is_heap_of_module(const char *name)
{
    const char *extension = pl_starts_with(name, "heap/") ? strrchr(name, '.') : NULL;
    return extension && (!strcasecmp(extension, ".dll") || !strcasecmp(extension, ".exe"));
}

pl_series_kind pl_series_kind_named(const char *name)
{
    if (is_heap_of_module(name))
        return PL_SERIES_MALLOC;
    if (pl_starts_with(name, "heap/") && pl_runtime_of_series(name) != PL_RUNTIMES)
        return PL_SERIES_MANAGED_HEAP;
    for (size_t i = 0; i < PL_COUNT(kinds); i++)
        if (pl_ends_with(kinds[i].name, "/") ? pl_starts_with(name, kinds[i].name)
                                             : !strcmp(name, kinds[i].name))
            return kinds[i].kind;
    return PL_SERIES_OTHER;
}

pl_series_kind pl_series_kind_of_heap(const char *heap)
{
    char name[256];
    snprintf(name, sizeof name, "heap/%s", heap);
    return pl_series_kind_named(name);
}

const char *pl_series_heap(const char *name)
{
    pl_series_kind kind = pl_series_kind_named(name);
    return kind >= PL_SERIES_MALLOC && kind <= PL_SERIES_IMPORTED ? strchr(name, '/') + 1 : NULL;
}

const char *pl_series_stacks(const char *name)
{
    pl_series_kind kind = pl_series_kind_named(name);
    return kind == PL_SERIES_DESCRIPTORS || kind == PL_SERIES_HANDLES ? strchr(name, '/') + 1
                                                                      : pl_series_heap(name);
}

pl_readings pl_readings_thin(const pl_readings *readings)
{
    const size_t most = PL_CHART_POINTS;
    pl_readings chart = { 0 };
    const pl_reading *all = readings->items;
    if (readings->count <= most) {
        PL_EACH (reading, *readings)
            PL_PUSH(chart, *reading);
        return chart;
    }
    size_t stretches = most / 2 - 1, inner = readings->count - 2;
    PL_PUSH(chart, all[0]);
    for (size_t stretch = 0; stretch < stretches; stretch++) {
        size_t low = 1 + inner * stretch / stretches, high = low;
        size_t end = 1 + inner * (stretch + 1) / stretches;
        for (size_t i = low; i < end; i++) {
            low = all[i].value < all[low].value ? i : low;
            high = all[i].value > all[high].value ? i : high;
        }
        PL_PUSH(chart, all[low < high ? low : high]);
        if (low != high)
            PL_PUSH(chart, all[low < high ? high : low]);
    }
    PL_PUSH(chart, PL_LAST(*readings));
    return chart;
}
