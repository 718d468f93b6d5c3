#include "report/render/document/html.h"

#include <string.h>

#include "report/render/document/escape.h"
#include "store/base/memory.h"

static void add_conversion(pl_buffer *out, const char *conversion, va_list *arguments)
{
    char type = conversion[strlen(conversion) - 1];
    if (type == 's') {
        int most = strchr(conversion, '*') ? va_arg(*arguments, int) : -1;
        PL_AUTO char *text = pl_format("%.*s", most, va_arg(*arguments, const char *));
        escape_markup(out, text);
    } else if (type == '%') {
        pl_buffer_add_text(out, "%");
    } else if (type == 'u') {
        size_t count = va_arg(*arguments, size_t);
        pl_buffer_printf(out, conversion, count);
    } else if (type == 'd') {
        pl_buffer_printf(out, "%lld",
                         strchr(conversion, 'l') ? va_arg(*arguments, long long)
                                                 : va_arg(*arguments, int));
    } else {
        double number = va_arg(*arguments, double);
        pl_buffer_printf(out, conversion, number);
    }
}

void html_add_list(pl_buffer *out, const char *template, va_list arguments)
{
    va_list rest;
    va_copy(rest, arguments);
    for (size_t size; *template; template += size) {
        if ((size = strcspn(template, "%"))) {
            pl_buffer_add(out, template, size);
            continue;
        }
        char conversion[8] = { 0 };
        size = 2 + strcspn(template + 1, "%sdufg");
        memcpy(conversion, template, PL_MIN(size, sizeof conversion - 1));
        add_conversion(out, conversion, &rest);
    }
    va_end(rest);
}

void html_add(pl_buffer *out, const char *template, ...)
{
    va_list arguments;
    va_start(arguments, template);
    html_add_list(out, template, arguments);
    va_end(arguments);
}
