#include "report/stacks/garbage.h"

#include <string.h>

#include "report/stats/thresholds.h"
#include "store/base/text.h"

enum { NEAR_FRAMES = 3 }; /* the host's allocator callback and its wrappers may come first */

static const char *const COLLECTING_MODULES[] = { "liblua", "libmujs", "libgc.", "libruby" };

typedef struct {
    const char *prefix;
    pl_runtime runtime;
} sign;

/* The agent's own functions, beneath which all is the runtime's. */
static const sign ALLOCATORS[] = { { "plateau_managed_python", PL_RUNTIME_PYTHON },
                                   { "plateau_managed_lua", PL_RUNTIME_LUA },
                                   { "plateau_managed_jvm", PL_RUNTIME_JVM } };

static const sign MODULES[] = {
    { "libjvm.so", PL_RUNTIME_JVM },      { "jvm.dll", PL_RUNTIME_JVM },
    { "libcoreclr", PL_RUNTIME_DOTNET },  { "libclrjit", PL_RUNTIME_DOTNET },
    { "coreclr.dll", PL_RUNTIME_DOTNET }, { "clrjit.dll", PL_RUNTIME_DOTNET },
    { "libmono", PL_RUNTIME_MONO },       { "mono-", PL_RUNTIME_MONO },
    { "libruby", PL_RUNTIME_RUBY },
};

/* V8 shares its module with the rest of Node. */
static const char *const V8_FUNCTIONS[] = { "v8::internal::", "v8::base::", "heap::base::",
                                            "v8_inspector::" };

/* These take memory that the program asked for, or that native code holds. */
static const char *const FOR_THE_PROGRAM[] = {
    "Unsafe_Allocate",
    "Unsafe_Reallocate",
    "jni_Get",
    "jni_NewGlobalRef",
    "jni_NewWeakGlobalRef",
    "v8::internal::BackingStore::",
    "v8::internal::GlobalHandles::Create",
};

static const char *const SYSTEM_MODULES[] = { "libc.so", "libstdc++", "libc++", "ld-linux",
                                              "ntdll",   "ucrtbase",  "kernel" };

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; text && i < count; i++)
        if (pl_starts_with(text, prefixes[i]))
            return true;
    return false;
}

static pl_runtime runtime_of(const char *text, const sign *signs, size_t count)
{
    for (size_t i = 0; text && i < count; i++)
        if (pl_starts_with(text, signs[i].prefix))
            return signs[i].runtime;
    return PL_RUNTIMES;
}

typedef struct {
    pl_runtime allocator, runtime;
    bool for_the_program, is_system, is_template;
} location_role;

static location_role role_of(const pl_profile *profile, const pl_location *location)
{
    const char *module = location->module == PL_NONE
                             ? NULL
                             : pl_file_name(profile->modules.items[location->module].path);
    const char *function = location->frames.count ? PL_LAST(location->frames).function : NULL;
    const char *scope = function ? strstr(function, "v8") : NULL; /* past a return type */
    bool in_v8 = starts_with_any(function, V8_FUNCTIONS, PL_COUNT(V8_FUNCTIONS)) ||
                 starts_with_any(scope, V8_FUNCTIONS, PL_COUNT(V8_FUNCTIONS));
    return (location_role){
        runtime_of(function, ALLOCATORS, PL_COUNT(ALLOCATORS)),
        in_v8 ? PL_RUNTIME_V8 : runtime_of(module, MODULES, PL_COUNT(MODULES)),
        starts_with_any(function, FOR_THE_PROGRAM, PL_COUNT(FOR_THE_PROGRAM)),
        starts_with_any(module, SYSTEM_MODULES, PL_COUNT(SYSTEM_MODULES)),
        function && (strstr(function, "std::") || pl_starts_with(function, "operator new")),
    };
}

/* Go maps its heap through a stub in the program, where the stack ends. */
static bool is_go_mapping(const pl_stack *stack)
{
    enum { STUB_FRAMES = 2 };
    return pl_series_kind_of_heap(stack->heap) == PL_SERIES_MMAP &&
           stack->locations.count <= STUB_FRAMES;
}

/* Where the JVM's Unsafe ends in a tail call, only os::malloc is left beneath generated code. */
static bool is_asked_by_java(const pl_profile *profile, const pl_stack *stack)
{
    const uint32_t *at = stack->locations.items;
    if (stack->locations.count != 2 || profile->locations.items[at[1]].module != PL_NONE)
        return false;
    const pl_location *inner = &profile->locations.items[at[0]];
    const char *function = inner->frames.count ? PL_LAST(inner->frames).function : NULL;
    return function && pl_starts_with(function, "os::malloc");
}

/* The first frame past the system's libraries says who asked. */
static pl_runtime owner_of(const pl_stack *stack, const location_role *roles)
{
    const location_role *asker = NULL;
    bool for_the_program = false;
    PL_EACH (location, stack->locations) {
        const location_role *role = &roles[*location];
        if (role->allocator != PL_RUNTIMES)
            return role->allocator;
        for_the_program |= role->for_the_program;
        if (!asker && !role->is_system && (role->runtime != PL_RUNTIMES || !role->is_template))
            asker = role;
    }
    return asker && !for_the_program ? asker->runtime : PL_RUNTIMES;
}

pl_runtime *garbage_find_owners(const pl_recording *recording)
{
    const pl_profile *profile = &recording->profile;
    PL_AUTO location_role *roles = pl_alloc(profile->locations.count, sizeof *roles);
    for (size_t i = 0; i < profile->locations.count; i++)
        roles[i] = role_of(profile, &profile->locations.items[i]);
    bool has_go = pl_recording_find_series(recording, PL_GO_MAPPED_SERIES) ||
                  pl_recording_find_series(recording, pl_runtimes[PL_RUNTIME_GO].unseen_series);
    pl_runtime *owners = pl_alloc(profile->stacks.count, sizeof *owners);
    for (size_t i = 0; i < profile->stacks.count; i++) {
        const pl_stack *stack = &profile->stacks.items[i];
        pl_series_kind heap = pl_series_kind_of_heap(stack->heap);
        owners[i] =
            (heap != PL_SERIES_MALLOC && heap != PL_SERIES_MMAP) || is_asked_by_java(profile, stack)
                ? PL_RUNTIMES
            : has_go && is_go_mapping(stack) ? PL_RUNTIME_GO
                                             : owner_of(stack, roles);
    }
    return owners;
}

static bool is_collecting(const pl_profile *profile, const pl_location *location)
{
    PL_EACH (frame, location->frames)
        if (frame->function && pl_starts_with(frame->function, "luaM_"))
            return true;
    if (location->module == PL_NONE)
        return false;
    const char *module = pl_file_name(profile->modules.items[location->module].path);
    return starts_with_any(module, COLLECTING_MODULES, PL_COUNT(COLLECTING_MODULES));
}

bool garbage_is_collected(const pl_profile *profile, uint32_t stack)
{
    const pl_stack *frames = &profile->stacks.items[stack];
    for (size_t i = 0; i < frames->locations.count && i < NEAR_FRAMES; i++)
        if (is_collecting(profile, &profile->locations.items[frames->locations.items[i]]))
            return true;
    return false;
}

bool garbage_awaits_collection(const timeline *line)
{
    const pl_profile *profile = &line->recording->profile;
    PL_AUTO stack_list stacks = { 0 };
    for (uint32_t i = 0; i < profile->stacks.count; i++)
        if (garbage_is_collected(profile, i))
            PL_PUSH(stacks, i);
    PL_AUTO_OF(stack_tally) sum = { 0 };
    curve warm = curve_since(tally_stacks(&sum, line, stacks).bytes, START_UP_SHARE);
    double first = warm.count ? warm.points->y : 0, peak = warm.count ? curve_peak(warm)->y : 0;
    return peak < 2 * first && curve_drawdown(warm).depth <= SMALL_SHARE * (peak - first);
}
