#include "report/render/document/style.h"

#include <string.h>

#include "store/base/memory.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

#define USUAL_COLUMNS 80

static const struct {
    const char *name, *extensions[2];
} formats[] = {
    [FORMAT_TEXT] = { "text", { ".txt", ".log" } },
    [FORMAT_JSON] = { "json", { ".json", ".json" } },
    [FORMAT_MARKDOWN] = { "markdown", { ".md", ".markdown" } },
    [FORMAT_JUNIT] = { "junit", { ".xml", ".junit" } },
    [FORMAT_HTML] = { "html", { ".html", ".htm" } },
};

static void fit_to_terminal(report_style *style)
{
    if (!os_is_terminal(stdout))
        return;
    int columns = os_terminal_columns(stdout);
    style->columns = columns ? columns : USUAL_COLUMNS;
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    style->colour = !(no_colour && *no_colour) && !(terminal && !strcmp(terminal, "dumb"));
}

bool report_style_named(const char *name, report_style *style, pl_error *err)
{
    for (report_format format = 0; format < PL_COUNT(formats); format++) {
        if (name && strcasecmp(name, formats[format].name) != 0)
            continue;
        *style = (report_style){ .format = format };
        if (format == FORMAT_TEXT)
            fit_to_terminal(style);
        return true;
    }
    return pl_fail(err, "--format: '%s' is not one of text, json, markdown, junit and html", name);
}

bool report_style_of_file(const char *path, report_style *style, pl_error *err)
{
    const char *extension = strrchr(pl_file_name(path), '.');
    for (report_format format = 0; extension && format < PL_COUNT(formats); format++) {
        *style = (report_style){ .format = format };
        for (size_t i = 0; i < PL_COUNT(formats->extensions); i++)
            if (!strcasecmp(extension, formats[format].extensions[i]))
                return true;
    }
    return pl_fail(err, "--report: '%s' does not end in .html, .json, .md, .xml or .txt", path);
}
