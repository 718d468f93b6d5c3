#include "tests/unit/unit.h"

#include <math.h>
#include <string.h>
#include <uv.h>

#include "store/base/os/files.h"

static char *scratch;

void unit_assert_near(double actual, double expected, double margin, const char *file, int line)
{
    if (fabs(actual - expected) <= margin)
        return;
    print_error("%.10g is not within %g of %.10g\n", actual, margin, expected);
    _fail(file, line);
}

void unit_assert_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" does not contain \"%s\"\n", text ? text : "(null)", part);
    _fail(file, line);
}

int unit_enter_scratch(void **state)
{
    scratch = os_make_temporary_folder(&(pl_error){ 0 });
    return scratch ? uv_chdir(scratch) : -1;
}

int unit_leave_scratch(void **state)
{
    int failure = uv_chdir("/");
    os_remove_tree(scratch);
    failure |= os_can_read(scratch);
    free(scratch);
    return failure;
}

void unit_write_file(const char *path, const char *text)
{
    char folder[4096];
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        os_make_folder(folder, OS_PRIVATE);
    }
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}
