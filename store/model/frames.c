#include "store/model/frames.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "store/base/text.h"

enum { LONGEST_WORD = 64, LONGEST_PREFIX = 3 /* ngx_, av_, Z_, Py */ };

static const char *const RUNTIME_MODULES[] = {
    "libc.so",    "libc-2.",          "ld-linux",    "ld-musl",     "libpthread",  "libstdc++",
    "libc++",     "libgcc_s",         "libjemalloc", "libtcmalloc", "libmimalloc", "vgpreload_",
    "ntdll",      "libplateau-probe", "ucrtbase",    "msvcr",       "msvcp",       "vcruntime",
    "kernelbase", "kernel32",         "advapi32",    "combase",     "ole32",       "oleaut32",
    "ws2_32",     "mswsock",          "user32",      "gdi32",       "win32u",
};

static const char *const RUNTIME_PREFIXES[] = {
    "std::",    "__gnu_cxx::",     "operator new",    "__rust_",     "__rustc::", "__rdl_",
    "tcmalloc", "je_prof_",        "prof_backtrace",  "_PyMem_",     "PyMem_",    "luaM_",
    "g_slice_", "plateau_record_", "PIXRecordMemory", "AllocSet",    "sds",       "_sds",
    "boost::",  "absl::",          "eastl::",         "hashbrown::",
};

/* C++ programs use these names for their own code. */
static const char *const RUST_PREFIXES[] = { "alloc::", "core::" };

static const char *const RUNTIME_FOLDERS[] = { "/include/c++/", "/usr/include/", "/rustc/",
                                               "/rust/deps/", "/rustlib/" };

/* A name that ends in one of these only passes a request on: xmalloc, Z_Malloc, g_strdup. */
static const char *const WRAPPER_ENDINGS[] = {
    "alloc", "allocate", "strdup", "strndup", "memdup", "memalign", "mmap", "asprintf", "wrapper",
};

/* As does one with these anywhere: ztrymalloc_usable, MallocT, av_mallocz. */
static const char *const WRAPPER_PARTS[] = { "malloc", "calloc", "realloc" };

/* Unless the rest of the name says more than that: grow_by_realloc, leaky_alloc. */
static const char *const PLAIN_WORDS[] = {
    "aligned",  "array",  "checked", "debug",  "default",  "die",    "engine",  "fast",
    "game",     "heap",   "impl",    "memory", "internal", "or",     "pool",    "arena",
    "safe",     "try",    "usable",  "wrap",   "zero",     "zeroed", "tracked", "bytes",
    "block",    "object", "sqlite",  "crypto", "tagged",   "zone",   "hunk",    "util",
    "slab",     "temp",   "shared",  "common", "must",     "core",   "base",    "context",
    "extended", "huge",   "raw",     "nn",     "large",    "small",  "set",
};

/* Whole names that say the same in other words. */
static const char *const WRAPPER_NAMES[] = {
    "get memory", "get mem", "getmem", "mem get", "new memory", "mem new", "grab memory",
};

/* A helper of a container is named for the container and then for what it does to it: list_append,
 * dictAddRaw, TArray<T>::ResizeGrow. A program's own function seldom is: grow_table. */
static const char *const CONTAINERS[] = {
    "array", "buf",   "buffer", "deque",  "dict",   "hash", "hashmap", "hashtable",
    "list",  "slist", "str",    "strbuf", "string", "vec",  "vector",
};

static const char *const CONTAINER_WORDS[] = {
    "add",     "append", "assign",   "back",   "cat",    "copy",  "create",  "dup",
    "emplace", "ensure", "capacity", "expand", "extend", "front", "grow",    "head",
    "init",    "insert", "make",     "map",    "new",    "node",  "prepend", "push",
    "put",     "rehash", "reserve",  "resize", "room",   "table", "tail",
};

/* Those of a class that is called a factory make whatever their callers ask for. */
static const char *const FACTORY_WORDS[] = { "create", "make",        "new",
                                             "build",  "instantiate", "operator" };

static bool has_prefix_among(const char *text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; text && i < count; i++)
        if (!strncasecmp(text, prefixes[i], strlen(prefixes[i])))
            return true;
    return false;
}

/* The parts of a function's name, in lower case and their words apart: for void
 * Game::Pool<T>::TryAlloc(int) they are "game pool" and "try alloc". */
typedef struct {
    const char *qualified; /* past the return type */
    char scope[256], own[256];
    size_t class_at; /* where the last part of the scope begins */
} plain_name;

static void end_scope(plain_name *name, size_t length)
{
    size_t used = strlen(name->scope);
    if (length && used + length + 2 < sizeof name->scope) {
        name->class_at = used;
        snprintf(name->scope + used, sizeof name->scope - used, "%.*s ", (int)length, name->own);
    }
}

static plain_name plain_name_of(const char *function)
{
    plain_name name = { .qualified = function };
    size_t length = 0, nesting = 0;
    for (const char *c = function; *c && length + 2 < sizeof name.own; c++) {
        if (*c == '(' && c > function && !nesting && c[-1] != ':' && !strstr(c, "::{lambda"))
            break;
        if (strchr("<({", *c) || (strchr(">)}", *c) && nesting)) {
            nesting += strchr("<({", *c) ? 1 : (size_t)-1;
        } else if (nesting) {
            continue;
        } else if (*c == ':') {
            end_scope(&name, length);
            length = 0;
        } else if (*c == '!' || (*c == ' ' && !pl_starts_with(name.qualified, "operator"))) {
            name = (plain_name){ .qualified = c + 1 };
            length = 0;
        } else {
            if (isupper((unsigned char)*c) && length &&
                (islower((unsigned char)c[-1]) || islower((unsigned char)c[1])))
                name.own[length++] = ' ';
            name.own[length++] =
                isalpha((unsigned char)*c) ? (char)tolower((unsigned char)*c) : ' ';
        }
    }
    name.own[length] = '\0';
    return name;
}

/* False at the end of the text. */
static bool next_word(const char **text, char word[static LONGEST_WORD])
{
    *text += strspn(*text, " ");
    size_t length = strcspn(*text, " ");
    snprintf(word, LONGEST_WORD, "%.*s", (int)length, *text);
    *text += length;
    return length;
}

#define IS_AMONG(word, words) (pl_name_position(word, words, PL_COUNT(words)) >= 0)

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

static bool is_wrapper(const plain_name *name)
{
    if (IS_AMONG(name->own, WRAPPER_NAMES))
        return true;
    bool allocates = false;
    char word[LONGEST_WORD];
    for (const char *rest = name->own; next_word(&rest, word);) {
        if (is_allocating_word(word))
            allocates = true;
        else if (strlen(word) > (allocates ? 1 : LONGEST_PREFIX) && !IS_AMONG(word, PLAIN_WORDS))
            return false;
    }
    return allocates;
}

static bool is_container_helper(const plain_name *name)
{
    char words[sizeof name->scope + sizeof name->own], word[LONGEST_WORD];
    snprintf(words, sizeof words, "%s%s", name->scope + name->class_at, name->own);
    bool has_container = false, acts = false;
    for (const char *rest = words; next_word(&rest, word);) {
        if (IS_AMONG(word, CONTAINERS))
            has_container = true;
        else if (IS_AMONG(word, CONTAINER_WORDS) || is_allocating_word(word))
            acts = true;
        else if (strlen(word) > (has_container ? 1 : LONGEST_PREFIX) &&
                 !(has_container && IS_AMONG(word, PLAIN_WORDS)))
            return false;
        if (acts && !has_container)
            return false;
    }
    return acts;
}

static bool is_factory_method(const plain_name *name)
{
    char word[LONGEST_WORD];
    const char *rest = name->own;
    return strstr(name->scope, "factory ") && next_word(&rest, word) &&
           IS_AMONG(word, FACTORY_WORDS) && !next_word(&rest, word);
}

/* A Rust method is <Type as Trait>::name, and the library's if the type is, or has no crate. */
static bool is_in_standard_library(const char *function, const char *file)
{
    const char *path = function + (*function == '<' ? strspn(function, "<&*[(") : 0);
    if (path > function && strcspn(path, ":") > strcspn(path, " ")) {
        const char *trait = strstr(path, " as ");
        path = trait ? trait + strlen(" as ") : path;
    }
    return has_prefix_among(path, RUNTIME_PREFIXES, PL_COUNT(RUNTIME_PREFIXES)) ||
           (has_prefix_among(path, RUST_PREFIXES, PL_COUNT(RUST_PREFIXES)) &&
            (!file || pl_ends_with(file, ".rs")));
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
    if (has_prefix_among(frame->module, RUNTIME_MODULES, PL_COUNT(RUNTIME_MODULES)))
        return true;
    for (size_t i = 0; file && i < PL_COUNT(RUNTIME_FOLDERS); i++)
        if (strstr(file, RUNTIME_FOLDERS[i]))
            return true;
    if (!function)
        return false;
    plain_name name = plain_name_of(function);
    return is_in_standard_library(name.qualified, file) || is_wrapper(&name) ||
           is_container_helper(&name) || is_factory_method(&name);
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

bool module_is_graphics_driver(const char *file)
{
    static const char *const drivers[] = {
        "libgallium", "libglapi", "libGL.so",          "libGLX",    "libGLdispatch",
        "libEGL",     "libGLES",  "libOSMesa",         "libvulkan", "libnvidia",
        "libdrm",     "amdvlk",   "libvk_swiftshader",
    };
    return has_prefix_among(file, drivers, PL_COUNT(drivers)) || pl_ends_with(file, "_dri.so");
}

bool suspect_frames_are_one(const pl_shown_frame *a, const pl_shown_frame *b)
{
    return suspect_frame_hash(PL_HASH_START, a) == suspect_frame_hash(PL_HASH_START, b);
}
