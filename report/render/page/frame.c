#include "report/render/page/frame.h"

#include <math.h>
#include <string.h>

#include "report/text/phrases.h"
#include "store/base/os/system.h"

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<link rel=\"icon\" href=\"data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg'"
    " viewBox='0 0 16 16'%3E%3Cpath d='M1 14C4 5 5 4 15 4' fill='none' stroke='%232f6fde'"
    " stroke-width='3'/%3E%3C/svg%3E\">\n";

static phrase clock_time(void)
{
    double now = os_time_s(OS_CLOCK_UNIX);
    return phrase_of("%s:%02d", pl_local_time(now).text, (int)fmod(now, 60));
}

void frame_open(document *d, const char *title)
{
    if (d->style.format != FORMAT_HTML)
        return;
    pl_buffer_add_text(&d->out, head);
    /* The page may load nothing, so it works offline and tells nobody that it was opened. */
    pl_buffer_printf(&d->out, "<meta http-equiv=\"Content-Security-Policy\" content=\"%s%s\">\n",
                     FRAME_POLICY, d->style.refresh_s ? FRAME_LIVE_POLICY : "");
    if (d->style.refresh_s)
        document_markup(d, "<noscript><meta http-equiv=\"refresh\" content=\"%d\"></noscript>\n",
                        d->style.refresh_s);
    document_markup(d, "<title>%s</title>\n", title);
    pl_buffer_printf(&d->out, "<style>\n%s</style></head>\n", page_style);
    document_markup(d, "<body><main data-refresh=\"%d\">\n", d->style.refresh_s);
    if (!d->style.home && !d->style.refresh_s)
        return;
    document_markup(d, "<nav class=\"served\">");
    if (d->style.home)
        document_markup(d, "<a href=\"%s\">← All sessions</a>", d->style.home);
    if (d->style.refresh_s)
        document_markup(d, "<span class=\"updated\" role=\"status\">Updated %s</span>",
                        clock_time().text);
    document_markup(d, "</nav>\n");
}

/* On a page, what follows the first clause is set smaller. */
void frame_title(document *d, const char *title)
{
    const char *rest = strstr(title, "; ");
    rest = rest ? rest + strlen("; ") : title + strlen(title);
    if (d->style.format == FORMAT_HTML)
        document_markup(d, "<h1>%.*s<span>%s</span></h1>\n", (int)(rest - title), title, rest);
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
