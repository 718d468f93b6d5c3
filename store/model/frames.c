#include "store/model/frames.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "store/base/text.h"

static const char *const RUNTIME_MODULES[] = {
    "libc.so",     "libc-2.",    "ld-linux",  "ld-musl",          "libpthread",
    "libstdc++",   "libc++",     "libgcc_s",  "libjemalloc",      "libtcmalloc",
    "libmimalloc", "vgpreload_", "ntdll",     "libplateau-probe", "ucrtbase",
    "msvcr",       "msvcp",      "vcruntime", "kernelbase",       "kernel32",
};

static const char *const RUNTIME_PREFIXES[] = {
    "std::",   "__gnu_cxx::", "operator new", "alloc::",  "<alloc::",        "core::",
    "<core::", "__rust_",     "__rdl_",       "tcmalloc", "je_prof_",        "prof_backtrace",
    "_PyMem_", "PyMem_",      "luaM_",        "g_slice_", "plateau_record_", "PIXRecordMemory",
};

/* A name that ends in one of these only passes a request on: xmalloc, Z_Malloc, g_strdup. */
static const char *const WRAPPER_ENDINGS[] = {
    "alloc", "allocate", "strdup", "strndup", "memdup", "memalign", "mmap", "asprintf", "wrapper",
};

/* As does one with these anywhere: ztrymalloc_usable, MallocT, av_mallocz. */
static const char *const WRAPPER_PARTS[] = { "malloc", "calloc", "realloc" };

/* Unless the rest of the name says more than that: grow_by_realloc, leaky_alloc. */
static const char *const PLAIN_WORDS[] = {
    "aligned", "array",  "checked", "debug",  "default",  "die",    "engine",  "fast",
    "game",    "heap",   "impl",    "memory", "internal", "or",     "pool",    "arena",
    "safe",    "try",    "usable",  "wrap",   "zero",     "zeroed", "tracked", "bytes",
    "block",   "object", "sqlite",  "crypto", "tagged",   "zone",   "hunk",    "util",
    "slab",    "temp",   "shared",  "common", "must",     "core",   "base",
};

/* Whole names that say the same in other words. */
static const char *const WRAPPER_NAMES[] = {
    "get memory", "get mem", "getmem", "mem get", "new memory", "mem new", "grab memory",
};

static bool has_prefix_among(const char *text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; text && i < count; i++)
        if (!strncasecmp(text, prefixes[i], strlen(prefixes[i])))
            return true;
    return false;
}

/* The function's own name in lower case, its words apart: Pool::TryAlloc<T>(int) is "try alloc". */
static void plain_name(const char *function, char *name, size_t size)
{
    size_t length = 0, nesting = 0;
    for (const char *c = function; *c && length + 2 < size; c++) {
        if (*c == '(' && c > function && !nesting && c[-1] != ':')
            break;
        if (*c == '<' || (*c == '>' && nesting))
            nesting += *c == '<' ? 1 : (size_t)-1;
        else if (nesting)
            continue;
        else if (*c == ':' || *c == '!' || *c == ' ')
            length = 0;
        else {
            if (isupper((unsigned char)*c) && c > function && islower((unsigned char)c[-1]))
                name[length++] = ' ';
            name[length++] = isalpha((unsigned char)*c) ? (char)tolower((unsigned char)*c) : ' ';
        }
    }
    name[length] = '\0';
}

static bool is_allocating_word(const char *word)
{
    for (size_t i = 0; i < PL_COUNT(WRAPPER_ENDINGS); i++)
        if (pl_ends_with(word, WRAPPER_ENDINGS[i]))
            return true;
    for (size_t i = 0; i < PL_COUNT(WRAPPER_PARTS); i++)
        if (strstr(word, WRAPPER_PARTS[i]))
            return true;
    return false;
}

static bool is_wrapper_name(const char *function)
{
    enum { LONGEST_PREFIX = 3 }; /* ngx_, av_, Z_, Py */
    char name[256], *rest = name;
    plain_name(function, name, sizeof name);
    if (pl_name_position(name, WRAPPER_NAMES, PL_COUNT(WRAPPER_NAMES)) >= 0)
        return true;
    bool allocates = false;
    for (const char *word; (word = strsep(&rest, " "));) {
        if (is_allocating_word(word))
            allocates = true;
        else if (strlen(word) > (allocates ? 1 : LONGEST_PREFIX) &&
                 pl_name_position(word, PLAIN_WORDS, PL_COUNT(PLAIN_WORDS)) < 0)
            return false;
    }
    return allocates;
}

bool module_is_graphics_driver(const char *file)
{
    static const char *const drivers[] = {
        "libgallium", "libglapi", "libGL.so",          "libGLX",    "libGLdispatch",
        "libEGL",     "libGLES",  "libOSMesa",         "libvulkan", "libnvidia",
        "libdrm",     "amdvlk",   "libvk_swiftshader",
    };
    return has_prefix_among(file, drivers, PL_COUNT(drivers)) || pl_ends_with(file, "_dri.so");
}

/* The libraries of scripts: their frames have no module. */
static bool is_script_library(const pl_frame *frame)
{
    static const char *const packages[] = { "new ", "java.",    "javax.",  "jdk.",
                                            "sun.", "com.sun.", "kotlin.", "scala." };
    static const char *const sources[] = { "[C]", "[native]", "node:", "<frozen " };
    static const char *const folders[] = { "/lib/python3", "/lib64/python3", "/site-packages/",
                                           "/node_modules/", "/share/lua/" };
    bool in_folder = false;
    for (size_t i = 0; frame->file && i < PL_COUNT(folders); i++)
        in_folder |= strstr(frame->file, folders[i]) != NULL;
    /* An installed command is a stub that calls into its package. */
    bool is_stub = frame->file && frame->function && !strcmp(frame->function, "<module>") &&
                   strstr(frame->file, "/bin/");
    return in_folder || is_stub ||
           has_prefix_among(frame->function, packages, PL_COUNT(packages)) ||
           has_prefix_among(frame->file, sources, PL_COUNT(sources));
}

bool suspect_frame_is_plumbing(const pl_shown_frame *frame)
{
    if (!frame->module && is_script_library(&frame->source))
        return true;
    const char *function = frame->source.function, *file = frame->source.file;
    return has_prefix_among(frame->module, RUNTIME_MODULES, PL_COUNT(RUNTIME_MODULES)) ||
           has_prefix_among(function, RUNTIME_PREFIXES, PL_COUNT(RUNTIME_PREFIXES)) ||
           (file && strstr(file, "/include/c++/")) || (function && is_wrapper_name(function));
}

size_t suspect_headline(const pl_shown_frames *frames)
{
    for (size_t i = 0; i < frames->count; i++)
        if (!suspect_frame_is_plumbing(&frames->items[i]))
            return i;
    return 0;
}

uint64_t suspect_frame_hash(uint64_t hash, const pl_shown_frame *frame)
{
    if (frame->source.function)
        return pl_hash(hash, frame->source.function, strlen(frame->source.function) + 1);
    if (frame->module)
        hash = pl_hash(hash, frame->module, strlen(frame->module));
    return pl_hash(hash, &frame->offset, sizeof frame->offset);
}

pl_label suspect_id(const pl_stack *stack, const pl_shown_frames *frames)
{
    pl_label id;
    uint64_t hash = pl_hash(PL_HASH_START, stack->heap, strlen(stack->heap));
    PL_EACH (frame, *frames)
        hash = suspect_frame_hash(hash, frame);
    if (!frames->count && stack->type)
        hash = pl_hash(hash, stack->type, strlen(stack->type));
    if (stack->label)
        snprintf(id.text, sizeof id.text, "%s", stack->label);
    else
        snprintf(id.text, sizeof id.text, "%08" PRIx32, (uint32_t)(hash ^ hash >> 32));
    return id;
}
