#include "daemon/descriptors.h"

#include <stddef.h>
#include <sys/resource.h>

static struct rlimit original;

void descriptors_raise_limit(void)
{
    if (getrlimit(RLIMIT_NOFILE, &original) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ original.rlim_max, original.rlim_max });
}

void descriptors_restore_limit(pid_t child)
{
    if (original.rlim_max)
        prlimit(child, RLIMIT_NOFILE, &original, NULL);
}
