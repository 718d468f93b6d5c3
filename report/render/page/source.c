/* The lines of source around an allocation, where the file is at hand. */
#include <string.h>

#include "report/render/page/parts.h"
#include "store/base/os/files.h"
#include "store/base/text.h"

enum { CONTEXT_LINES = 3, MOST_FILE_BYTES = 8 << 20, MOST_LINE_BYTES = 160 };

/* The path comes from the target or from an imported file, so nothing but code is quoted. */
static bool is_code(const char *path)
{
    static const char *const endings[] = { ".c",    ".cc",  ".cpp", ".cxx", ".h",
                                           ".hh",   ".hpp", ".inl", ".rs",  ".go",
                                           ".java", ".js",  ".mjs", ".py",  ".lua" };
    for (size_t i = 0; i < PL_COUNT(endings); i++)
        if (pl_ends_with(path, endings[i]))
            return true;
    return false;
}

/* In a file that has changed since, the line would be another. */
static bool is_as_it_ran(const char *path, const pl_run *run)
{
    os_file_info file;
    return os_is_absolute(path) && os_describe(path, &file) && file.is_file &&
           file.modified_at <= run->started_at;
}

void page_add_source(document *d, const pl_run *run, const pl_frame *frame)
{
    pl_buffer text = { 0 };
    if (!frame->file || !frame->line || !is_code(frame->file) || !is_as_it_ran(frame->file, run) ||
        !pl_buffer_read_text(&text, frame->file, MOST_FILE_BYTES, &(pl_error){ 0 }) ||
        !text.bytes) {
        pl_buffer_clear(&text);
        return;
    }
    long long wanted = frame->line, number = 1;
    document_markup(d, "<pre class=\"source\">");
    for (char *line = text.bytes, *end; *line && number <= wanted + CONTEXT_LINES;
         line = end, number++) {
        end = line + strcspn(line, "\n");
        if (*end)
            *end++ = '\0';
        line[strcspn(line, "\r")] = '\0';
        if (number >= wanted - CONTEXT_LINES)
            document_markup(d, "<span class=\"%s\"><i>%lld</i>%.*s</span>",
                            number == wanted ? "blamed" : "", number,
                            (int)pl_text_fit(line, MOST_LINE_BYTES), line);
    }
    document_markup(d, "</pre>\n");
    pl_buffer_clear(&text);
}
