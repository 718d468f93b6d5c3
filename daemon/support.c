#include "daemon/support.h"

#include <libgen.h>
#include <limits.h>
#include <unistd.h>
#include <uv.h>

#include "store/base/memory.h"

char *support_path(const char *name)
{
    char program[PATH_MAX] = "";
    uv_exepath(program, &(size_t){ sizeof program });
    char *folder = dirname(program);
    char *built = pl_format("%s/%s/%s", folder, PLATEAU_SUPPORT_PATH, name);
    if (access(built, F_OK) == 0)
        return built;
    free(built);
    return pl_format("%s/%s/%s", dirname(folder), PLATEAU_SUPPORT_PATH, name);
}
