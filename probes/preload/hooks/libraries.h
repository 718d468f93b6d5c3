/* The libraries whose functions are redirected instead of interposed. A preloaded definition would
 * tell a program that jemalloc or OpenGL is there when it is not, and would miss the look-ups of
 * dlsym and of RTLD_DEEPBIND. */
#pragma once

#include "probes/preload/elf_object.h"
#include "probes/preload/redirect/thunks.h"

/* The list ends with a row that has no name. */
extern const hook allocator_hooks[], descriptor_hooks[], gl_hooks[], vulkan_hooks[];

/* For a function that looks others up. NULL if the name is not to be redirected. */
const hook *libraries_find_hook(const hook *hooks, const char *name);
/* Redirects those that have been loaded since the last call. Keeps errno. */
void libraries_redirect_new(void);
/* Stands for dlsym, which is how a program reaches a library that it has just loaded. */
void *libraries_dlsym(void *handle, const char *name);
