/* The part of system.h that is the same on every system. */
#include "store/base/os/system.h"

#include <string.h>
#include <uv.h>

os_name os_host_name(void)
{
    os_name name = { "" };
    uv_os_gethostname(name.text, &(size_t){ sizeof name.text });
    return name;
}

uint64_t os_random(void)
{
    uint64_t number = 0;
    uv_random(NULL, NULL, &number, sizeof number, 0, NULL);
    return number;
}

bool os_is_terminal(FILE *stream)
{
    return uv_guess_handle(fileno(stream)) == UV_TTY;
}

static char **find_variable(const pl_strings *environment, const char *name)
{
    size_t length = strcspn(name, "=");
    for (size_t i = environment->count; i--;)
        if (!os_compare_variables(environment->items[i], name, length) &&
            environment->items[i][length] == '=')
            return &environment->items[i];
    return NULL;
}

const char *os_environment_get(const pl_strings *environment, const char *name)
{
    char **entry = find_variable(environment, name);
    return entry ? strchr(*entry, '=') + 1 : NULL;
}

void os_environment_set(pl_strings *environment, const char *assignment)
{
    char **entry = find_variable(environment, assignment);
    if (entry)
        pl_replace(entry, assignment);
    else
        pl_strings_add(environment, assignment);
}
