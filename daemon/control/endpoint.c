/* The part of endpoint.h that is the same on every system. */
#include "daemon/control/endpoint.h"

#include <errno.h>

#include "store/base/os/files.h"
#include "store/base/text.h"

bool endpoint_list(const char *db_path, pl_strings *paths, pl_error *err)
{
    PL_AUTO char *absolute = os_real_path(db_path);
    if (!absolute)
        return errno == ENOENT || pl_fail_errno(err, errno, "find %s", db_path);
    PL_AUTO char *folder = pl_format("%s" ENDPOINT_FOLDER_SUFFIX, absolute);
    PL_AUTO_OF(pl_strings) names = { 0 };
    bool ok = os_list_folder(folder, &names) || errno == ENOENT ||
              pl_fail_errno(err, errno, "read %s", folder);
    PL_EACH (name, names)
        if (pl_ends_with(*name, endpoint_suffix))
            PL_PUSH(*paths, pl_format("%s/%s", folder, *name));
    return ok;
}
