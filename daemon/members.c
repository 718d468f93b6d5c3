#include "daemon/members.h"

#include <math.h>
#include <string.h>

const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double member_number(const json_t *object, const char *key)
{
    const json_t *number = json_object_get(object, key);
    return json_is_number(number) ? json_number_value(number) : NAN;
}

int64_t member_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool member_is(const json_t *object, const char *key, const char *text)
{
    return !strcmp(member_text(object, key), text);
}
