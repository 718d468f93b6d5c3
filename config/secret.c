#include "config/secret.h"

#include <ctype.h>
#include <string.h>
#include <uv.h>

#include "store/base/text.h"

#define VARIABLE_PREFIX "env:"

enum { MAX_SECRET_BYTES = 16384 };

/* Kept for a reload of the config. */
static pl_strings withdrawn_names, withdrawn_values;

static const char *withdraw_variable(const char *name)
{
    int position =
        pl_name_position(name, (const char *const *)withdrawn_names.items, withdrawn_names.count);
    if (position >= 0)
        return withdrawn_values.items[position];
    const char *value = getenv(name);
    if (!value)
        return NULL;
    pl_strings_add(&withdrawn_names, name);
    pl_strings_add(&withdrawn_values, value);
    uv_os_unsetenv(name);
    return PL_LAST(withdrawn_values);
}

static bool fetch(const char *text, pl_buffer *value, pl_error *err)
{
    if (pl_starts_with(text, SECRET_FILE_PREFIX))
        return pl_buffer_read_text(value, text + strlen(SECRET_FILE_PREFIX), MAX_SECRET_BYTES, err);
    if (pl_starts_with(text, VARIABLE_PREFIX)) {
        const char *name = text + strlen(VARIABLE_PREFIX);
        text = withdraw_variable(name);
        if (!text)
            return pl_fail(err, "the environment variable %s is not set", name);
    }
    pl_buffer_add_text(value, text);
    return true;
}

static char *trimmed_line(const pl_buffer *value, pl_error *err)
{
    const char *start = value->bytes, *end = start + value->size;
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    bool plain = true;
    for (const char *at = start; at < end; at++)
        plain &= !iscntrl((unsigned char)*at);
    if (plain && start < end)
        return pl_copy(start, end - start);
    pl_fail(err, plain ? "the value is empty" : "the value is not one line of UTF-8 text");
    return NULL;
}

char *secret_resolve(const char *text, pl_error *err)
{
    PL_AUTO pl_buffer value = { 0 };
    char *secret = fetch(text, &value, err) ? trimmed_line(&value, err) : NULL;
    return secret;
}

bool option_secret(void *field, const char *text, pl_error *err)
{
    char *secret = secret_resolve(text, err);
    if (!secret)
        return false;
    free(*(char **)field);
    *(char **)field = secret;
    return true;
}
