/* Hooks functions of ntdll in place. Imports, forwarders and GetProcAddress all end there. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *name;
    void *replacement;
    void *original; /* a pointer to the function pointer that gets the original */
    bool optional;  /* some versions of Windows lack it */
} hook;

/* Hooks all, or none. The list ends with NULL. */
bool patch_all(const hook *const *tables);
