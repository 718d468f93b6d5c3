/* The addresses that plateau-symbols is asked for, and its answer; see protocol.h. */
#pragma once

#include <stdint.h>

#include "store/base/memory.h"

/* Its strings are borrowed from the file; any may be NULL. */
typedef struct {
    const char *name, *linkage_name;
    const char *file;
    int line;
    const char *folder; /* absolute: where the compiler ran, for a file that is relative */
} scope;

typedef struct {
    uint64_t address; /* within the call instruction */
    size_t order;     /* in which it was asked for */
    const char *symbol;
    PL_LIST(scope) scopes; /* the function, then each one inlined into the one before */
} lookup;

typedef PL_LIST(lookup) lookups; /* by address */

lookups lookups_read(void); /* from standard input */
lookup *lookups_first_from(const lookups *list, uint64_t address);
bool lookups_lies_before(const lookups *list, const lookup *l, uint64_t end);
/* Writes the answer, clears the list, and returns the exit status. The hint may be NULL. */
int lookups_answer(lookups *list, const char *hint);
