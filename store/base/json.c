#include "store/base/json.h"

#include <math.h>
#include <string.h>

#include "store/base/memory.h"
#include "store/base/text.h"

json_t *json_of_text(const char *text)
{
    if (!text)
        return json_null();
    PL_AUTO char *clean = pl_text_block(text, strlen(text));
    json_t *value = json_string(clean);
    return value;
}

json_t *json_of_number(double number)
{
    if (!isfinite(number))
        return json_null();
    bool whole = number == trunc(number) && fabs(number) < 0x1p62;
    return whole ? json_integer((json_int_t)number) : json_real(number);
}

void json_put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

char *json_finish(json_t *value)
{
    PL_AUTO char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    char *line = pl_format("%s\n", text);
    json_decref(value);
    return line;
}

const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

int64_t member_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool member_is(const json_t *object, const char *key, const char *text)
{
    return !strcmp(member_text(object, key), text);
}
