#include "report/render/page/frame.h"

/* The page may load nothing, so it works offline and tells nobody that it was opened. */
static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:;"
    " style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
    "<link rel=\"icon\" href=\"data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg'"
    " viewBox='0 0 16 16'%3E%3Cpath d='M1 14C4 5 5 4 15 4' fill='none' stroke='%232f6fde'"
    " stroke-width='3'/%3E%3C/svg%3E\">\n";

void frame_open(document *d, const char *title)
{
    if (d->style.format != FORMAT_HTML)
        return;
    pl_buffer_add_text(&d->out, head);
    document_markup(d, "<title>%s</title>\n", title);
    pl_buffer_printf(&d->out, "<style>\n%s</style></head>\n<body><main>\n", page_style);
}

void frame_title(document *d, const char *title)
{
    if (d->style.format == FORMAT_HTML)
        document_markup(d, "<h1>%s</h1>\n", title);
    else
        document_heading(d, "%s", title);
}

char *frame_close(document *d, bool with_script)
{
    if (d->style.format == FORMAT_HTML) {
        document_markup(d, "<footer>plateau " PLATEAU_VERSION "</footer></main>\n");
        if (with_script)
            pl_buffer_printf(&d->out, "<script>\n%s</script>\n", page_script);
        document_markup(d, "</body></html>\n");
    }
    return document_take(d);
}
