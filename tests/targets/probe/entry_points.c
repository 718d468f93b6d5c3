/* Ways into and out of the allocator other than its standard names. Each act pairs one of them with
 * a standard one, so a call that is missed shows in the heap. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

#include "tests/targets/probe/stage.h"

/* As libraries that can make use of jemalloc declare them. The loader binds these. */
void *mallocx(size_t size, int flags) __attribute__((weak));
void sdallocx(void *block, size_t size, int flags) __attribute__((weak));
void *__libc_malloc(size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

typedef void *function(uintptr_t, ...);
#define CALL(name, first, ...) \
    ((function *)stage_keep(dlsym(RTLD_DEFAULT, name)))((uintptr_t)(first), ##__VA_ARGS__)

ACT(find_no_other_library)
{
    CHECK(!mallocx && !sdallocx);
    CHECK(!dlsym(RTLD_DEFAULT, "mi_malloc") && !dlsym(RTLD_DEFAULT, "glTexImage2D") && dlerror());
    CHECK(dlsym(RTLD_DEFAULT, "malloc") && !dlerror());
}

/* Each of these four leaves 1,008 bytes. */

ACT(use_glibc)
{
    __libc_free(malloc(100));
    free(__libc_malloc(200));
    stage_keep(__libc_realloc(malloc(300), 1000));
    stage_keep(CALL("__libc_calloc", 2, 4L));
}

ACT(use_jemalloc)
{
    sdallocx(malloc(100), 100, 0);
    CALL("dallocx", malloc(8), 0);
    free(mallocx(200, 0));
    void *block = stage_keep(CALL("rallocx", malloc(300), 990L, 0));
    CHECK((size_t)CALL("xallocx", block, 1000L, 0L, 0) >= 1000);
    stage_keep(mallocx(8, 0));
}

ACT(use_tcmalloc_minimal)
{
    CALL("tc_free", malloc(100));
    CALL("tc_delete_sized", CALL("tc_new", 8), 8L);
    free(CALL("tc_memalign", 64, 200L));
    stage_keep(CALL("tc_realloc", malloc(300), 1000L));
    stage_keep(CALL("tc_newarray", 8));
}

ACT(use_mimalloc)
{
    CALL("mi_free", malloc(100));
    free(CALL("mi_malloc_aligned", 200, 4096L));
    void *heap = CALL("mi_heap_new", 0);
    for (long i = 1; i < 100; i++)
        stage_keep(CALL("mi_heap_malloc_aligned", heap, i, 8L << i % 5));
    CALL("mi_heap_destroy", heap);
    stage_keep(CALL("mi_recalloc", CALL("mi_zalloc", 300), 10L, 100L));
    stage_keep(CALL("mi_strdup", "7 bytes"));
}

static void *plugin;
#define PLUGIN(name) ((function *)stage_keep(dlsym(plugin, name)))

ACT(load_deeply_bound)
{
    CHECK((plugin = dlopen(stage_plugin_path(), RTLD_DEEPBIND | (number ? RTLD_NOW : RTLD_LAZY))));
    CHECK(!PLUGIN("plugin_next")(0));
}

ACT(take_in_plugin)
{
    free(PLUGIN("plugin_take")(100));
    stage_keep(PLUGIN("plugin_take")(number));
}

ACT(give_in_plugin)
{
    PLUGIN("plugin_give")((uintptr_t)malloc(number));
}

ACT(map_in_plugin)
{
    PLUGIN("plugin_map")(number);
}

/* A plug-in that is visible to all would find itself, if dlsym took the probe for its caller. */
ACT(look_past_a_plugin)
{
    CHECK((plugin = dlopen(stage_plugin_path(), RTLD_GLOBAL | RTLD_NOW)));
    CHECK(!PLUGIN("plugin_next")(0));
}
