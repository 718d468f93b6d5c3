#include "probes/preload/hooks/libraries.h"

#include <errno.h>
#include <string.h>

#include "probes/preload/modules.h"
#include "probes/preload/originals.h"
#include "probes/preload/redirect/patch.h"

#define START_OF(text) text, sizeof(text) - 1

static const struct {
    const char *file;
    size_t file_length;
    const hook *hooks;
    const char *companion;
} libraries[] = {
    { START_OF("libjemalloc"), allocator_hooks, NULL },
    { START_OF("libtcmalloc"), allocator_hooks, NULL },
    { START_OF("libmimalloc"), allocator_hooks, "mi_heap_visit_blocks" },
    { START_OF("libGL.so"), gl_hooks, "glGetIntegerv" },
    { START_OF("libGLX.so"), gl_hooks, NULL },
    { START_OF("libOpenGL.so"), gl_hooks, "glGetIntegerv" },
    { START_OF("libGLES"), gl_hooks, "glGetIntegerv" },
    { START_OF("libEGL.so"), gl_hooks, NULL },
    { START_OF("libOSMesa.so"), gl_hooks, "glGetIntegerv" },
    { START_OF("libvulkan.so"), vulkan_hooks, NULL },
};

/* It and those before it were loaded with the program, have been seen to, and stay. */
static const struct link_map *last_lasting;
static THREAD_LOCAL volatile bool redirecting; /* dlsym is declared never to call back */

const hook *libraries_find_hook(const hook *hooks, const char *name)
{
    for (const hook *row = hooks; name && probe_is_enabled() && row->name; row++)
        if (!strcmp(row->name, name))
            return row;
    return NULL;
}

static void *replace_by_thunk(const void *wanted, void *real)
{
    return thunk_for(((const thunk *)wanted)->row, real, ((const thunk *)wanted)->companion);
}

static void patch_hooks(const hook *hooks, const void *companion)
{
    for (const hook *row = hooks; row->name; row++)
        patch_definitions(row->name, replace_by_thunk,
                          &(thunk){ .row = row, .companion = companion });
}

static void *replace_if_next(const void *pair, void *real)
{
    void *const *functions = pair;
    return real == functions[0] ? functions[1] : real;
}

/* The hooks that the probe exports, for the libraries whose look-ups pass it by. */
static void patch_interposed(const elf_object *probe)
{
#define PATCH_INTERPOSED(name)                \
    patch_definitions(#name, replace_if_next, \
                      (void *[]){ (void *)next.name, elf_function(probe, #name) });
    NEXT_SYSTEM_FUNCTIONS(PATCH_INTERPOSED)
    patch_definitions("mmap64", replace_if_next,
                      (void *[]){ (void *)next.mmap, elf_function(probe, "mmap") });
}

static void redirect_libc(const elf_object *libc)
{
    loaded_object own;
    if (!modules_locate((uintptr_t)_DYNAMIC, &own) || !patch_begin(libc))
        return;
    elf_object probe = elf_object_of(own.handle);
    patch_interposed(&probe);
    patch_hooks(allocator_hooks, NULL);
    patch_hooks(descriptor_hooks, NULL);
    patch_definitions("dlsym", replace_if_next,
                      (void *[]){ (void *)dlsym, (void *)libraries_dlsym });
    patch_end();
}

/* A function of the library that has yet to be redirected, going by the first that it has. */
static void *unredirected_function(const elf_object *library, const hook *hooks)
{
    void *function = NULL;
    for (const hook *row = hooks; !function && row->name; row++)
        function = elf_function(library, row->name);
    loaded_object owner;
    return modules_locate((uintptr_t)function, &owner) && owner.handle == library->map ? function
                                                                                       : NULL;
}

static void redirect_library(const struct link_map *module, const hook *hooks,
                             const char *companion)
{
    elf_object library = elf_object_of(module);
    void *function = unredirected_function(&library, hooks);
    if (!function || !patch_begin(&library))
        return;
    if (hooks == allocator_hooks)
        next_add_allocator(function);
    patch_hooks(hooks, companion ? elf_function(&library, companion) : NULL);
    patch_end();
}

static void redirect_if_known(const struct link_map *module)
{
    const char *slash = strrchr(module->l_name, '/'), *file = slash ? slash + 1 : module->l_name;
    if (!last_lasting && !strcmp(file, "libc.so.6")) {
        elf_object libc = elf_object_of(module);
        redirect_libc(&libc);
    }
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        if (!strncmp(file, libraries[i].file, libraries[i].file_length))
            redirect_library(module, libraries[i].hooks, libraries[i].companion);
}

/* dlsym calls the resolver of an indirect function under the loader's lock, so no library comes or
 * goes meanwhile. The other way to that, dl_iterate_phdr, can deadlock in a forked child. */
static void (*redirect_under_loader_lock(void))(void)
{
    const struct link_map *module = last_lasting ? last_lasting->l_next : _r_debug.r_map,
                          *loader = NULL;
    for (; redirecting && module; module = module->l_next) {
        redirect_if_known(module);
        if (module->l_addr == _r_debug.r_ldbase)
            loader = module;
    }
    if (loader)
        last_lasting = loader;
    return libraries_redirect_new;
}

EXPORTED void plateau_redirect(void) __attribute__((ifunc("redirect_under_loader_lock")));

__attribute__((constructor)) void libraries_redirect_new(void)
{
    if (redirecting || !probe_is_enabled())
        return;
    int error = errno;
    redirecting = true;
    (void)dlsym(RTLD_DEFAULT, "plateau_redirect");
    redirecting = false;
    errno = error;
}
