#include "config/file_values.h"

#include <string.h>

#include "config/secret.h"
#include "store/base/os/files.h"
#include "store/base/text.h"

enum { MAX_FILE_BYTES = 4 << 20 };

static void fail_syntax(const char *path, json_error_t *failure, pl_error *err)
{
    enum json_error_code code = json_error_code(failure);
    const char *hint = "";
    if (code == json_error_invalid_utf8)
        hint = "; save the file as UTF-8";
    else if (pl_ends_with(failure->text, "near '/'") || pl_ends_with(failure->text, "near '#'"))
        hint = "; JSON has no comments";
    else if (pl_ends_with(failure->text, "near '}'") || pl_ends_with(failure->text, "near ']'"))
        hint = "; look for a comma too many or a value too few";
    /* What Jansson quotes of the file may be part of a secret. */
    char *quote = strstr(failure->text, " near '");
    if (quote && code != json_error_duplicate_key)
        *quote = 0;
    pl_fail(err, "%s: line %d, column %d: %s%s", path, failure->line, failure->column,
            failure->text, hint);
}

json_t *file_values_load(const char *path, pl_error *err)
{
    PL_AUTO pl_buffer text = { 0 };
    json_t *root = NULL;
    if (pl_buffer_read_text(&text, path, MAX_FILE_BYTES, err)) {
        json_error_t failure;
        root =
            json_loadb(text.bytes, text.size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &failure);
        if (!root)
            fail_syntax(path, &failure, err);
    }
    if (!root || json_is_object(root))
        return root;
    json_decref(root);
    pl_fail(err, "%s: the settings must be in an object, between { and }", path);
    return NULL;
}

bool file_values_are_named(const option *known)
{
    return known->value_name && strchr(known->value_name, '=');
}

static bool takes(const option *known, const char *value_name)
{
    return known->value_name && !strcmp(known->value_name, value_name);
}

/* Where a path begins in the option's value, or NULL. */
static const char *path_within(const option *known, const char *text)
{
    if (takes(known, "FILE") || takes(known, "DIR"))
        return text;
    bool is_secret = takes(known, "SECRET") || takes(known, "URL") || takes(known, "HEADER");
    if (is_secret && pl_starts_with(text, SECRET_FILE_PREFIX))
        return text + strlen(SECRET_FILE_PREFIX);
    return NULL;
}

static bool apply_text(const option *known, void *field, const char *text, const char *folder,
                       pl_error *err)
{
    const char *path = path_within(known, text);
    if (!path || !*path || os_is_absolute(path))
        return known->parse(field, text, err);
    PL_AUTO char *anchored = pl_format("%.*s%s/%s", (int)(path - text), text, folder, path);
    bool ok = known->parse(field, anchored, err);
    return ok;
}

/* name is NULL unless the value is one of several named ones. */
static bool apply_scalar(const option *known, void *field, const char *name, json_t *value,
                         const char *folder, pl_error *err)
{
    pl_buffer text = { 0 };
    if (name)
        pl_buffer_printf(&text, "%s=", name);
    if (json_is_string(value))
        pl_buffer_add_text(&text, json_string_value(value));
    else if (json_is_integer(value))
        pl_buffer_printf(&text, "%lld", json_integer_value(value));
    else if (json_is_real(value))
        pl_buffer_printf(&text, "%.15g", json_real_value(value));
    else
        pl_buffer_clear(&text);
    bool ok = text.bytes ? apply_text(known, field, text.bytes, folder, err)
                         : pl_fail(err, "expected %s, as one string or number", known->value_name);
    pl_buffer_clear(&text);
    return ok;
}

bool file_values_apply(const option *known, void *field, json_t *value, const char *folder,
                       pl_error *err)
{
    if (json_is_null(value))
        return true;
    if (!known->value_name) {
        if (!json_is_boolean(value))
            return pl_fail(err, "expected true or false, without quotes");
        return known->parse(field, json_is_true(value) ? "true" : "false", err);
    }
    json_t *item;
    if (json_is_array(value) && known->repeatable) {
        size_t i;
        json_array_foreach (value, i, item)
            if (!apply_scalar(known, field, NULL, item, folder, err))
                return false;
        return true;
    }
    if (json_is_object(value) && file_values_are_named(known)) {
        const char *name;
        json_object_foreach (value, name, item)
            if (!apply_scalar(known, field, name, item, folder, err))
                return false;
        return true;
    }
    return apply_scalar(known, field, NULL, value, folder, err);
}

json_t *file_values_schema(const option *known)
{
    const char *form = !known->value_name             ? "flag"
                       : file_values_are_named(known) ? "named"
                       : known->repeatable            ? "several"
                                                      : "one";
    json_t *description = known->value_name ? json_sprintf("%s: %s", known->value_name, known->help)
                                            : json_string(known->help);
    return json_pack("{so ss+}", "description", description, "$ref", "#/$defs/", form);
}
