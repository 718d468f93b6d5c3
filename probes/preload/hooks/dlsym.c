#include "probes/preload/hooks/libraries.h"

#include <dlfcn.h>

/* dlsym tells its caller by the return address, so this must be compiled to a jump. */
void *libraries_dlsym(void *handle, const char *name)
{
    libraries_redirect_new();
    return dlsym(handle, name);
}
