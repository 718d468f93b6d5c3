#include "probes/import/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unicode/ucnv.h>
#include <unistd.h>
#include <zlib.h>

#include "store/base/text.h"
#include "store/base/units.h"

#define CHUNK_BYTES ((size_t)64 << 10)
#define HEAD_LINES 300
#define HEAD_BYTES (2 * SOURCE_MAX_LINE_BYTES) /* a line that starts in the first half is whole */
#define PIVOT_UNITS 1024

/* What exists only while the input is open. */
typedef struct {
    gzFile file;
    UConverter *from, *to;
    UChar pivot[PIVOT_UNITS], *pivot_read, *pivot_write;
    char raw[CHUNK_BYTES];
    char decoded[4 * CHUNK_BYTES];
    pl_buffer text;
    size_t taken;      /* of text */
    size_t total;      /* bytes of text so far */
    size_t lines;      /* handed out */
    bool after_return; /* the last character decoded was a carriage return */
    bool line_is_open, ended, failed;
    pl_error error;
} stream;

struct source {
    char *path, *encoding;
    bool is_file;
    size_t file_bytes, max_bytes;
    stream *stream;
};

static size_t count_lines(const char *text, size_t size)
{
    size_t lines = 0;
    for (size_t i = 0; i < size; i++)
        lines += text[i] == '\n';
    return lines;
}

/* Ends the input with an error in the line that decoding has reached. */
static bool stop(source *in, const char *cause)
{
    stream *s = in->stream;
    size_t line = s->lines + 1 + count_lines(s->text.bytes + s->taken, s->text.size - s->taken);
    s->ended = s->failed = true;
    return source_fail_at(in, line, &s->error, "%s", cause);
}

static bool too_large(const source *in, pl_error *err)
{
    return pl_fail(err, "%s: larger than %s, the limit for this format", source_name(in),
                   pl_bytes((double)in->max_bytes).text);
}

static void add_with_line_feeds(stream *s, char *text, size_t size)
{
    char *kept = text;
    for (const char *at = text, *end = text + size; at < end;) {
        at += s->after_return && *at == '\n';
        const char *found = memchr(at, '\r', end - at);
        size_t length = (found ? found : end) - at;
        memmove(kept, at, length);
        kept += length;
        at += length;
        s->after_return = found;
        if (found) {
            *kept++ = '\n';
            at++;
        }
    }
    pl_buffer_add(&s->text, text, kept - text);
    s->total += size;
}

static bool start_decoding(source *in, const char *raw, int size)
{
    stream *s = in->stream;
    UErrorCode status = U_ZERO_ERROR;
    const char *marked = ucnv_detectUnicodeSignature(raw, size, NULL, &status);
    s->from = ucnv_open(marked ? marked : in->encoding ? in->encoding : "UTF-8", &status);
    s->to = ucnv_open("UTF-8", &status);
    ucnv_setToUCallBack(s->from, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
    s->pivot_read = s->pivot_write = s->pivot;
    if (U_SUCCESS(status))
        return true;
    s->ended = s->failed = true;
    return pl_fail(&s->error, "--encoding: '%s' is not an encoding, such as windows-1252",
                   in->encoding);
}

static bool decode(source *in, const char *raw, const char *raw_end)
{
    stream *s = in->stream;
    UErrorCode status;
    do {
        char *start = s->decoded, *end = start;
        status = U_ZERO_ERROR;
        ucnv_convertEx(s->to, s->from, &end, start + sizeof s->decoded, &raw, raw_end, s->pivot,
                       &s->pivot_read, &s->pivot_write, s->pivot + PIVOT_UNITS, false, s->ended,
                       &status);
        if (!s->total && end - start >= 3 && !memcmp(start, "\uFEFF", 3))
            start += 3;
        char *zero = memchr(start, 0, end - start);
        add_with_line_feeds(s, start, (zero ? zero : end) - start);
        if (zero)
            return stop(in, "expected text, but found a zero byte; export a binary file as text, "
                            "or name its encoding, as in --encoding utf-16le");
    } while (status == U_BUFFER_OVERFLOW_ERROR);
    if (U_SUCCESS(status))
        return true;
    char cause[200];
    snprintf(cause, sizeof cause,
             "this is not %s text; name its encoding, as in --encoding windows-1252",
             ucnv_getName(s->from, &(UErrorCode){ U_ZERO_ERROR }));
    return stop(in, cause);
}

/* Decodes one more chunk, unless the input has ended. */
static bool fill(source *in)
{
    stream *s = in->stream;
    if (s->ended)
        return false;
    pl_buffer_consume(&s->text, s->taken);
    s->taken = 0;
    int size = gzread(s->file, s->raw, CHUNK_BYTES), code = Z_OK;
    if (size <= 0)
        gzerror(s->file, &code);
    if (code != Z_OK)
        return stop(in,
                    code == Z_ERRNO ? strerror(errno) : "the gzip data is damaged or cut short");
    s->ended = !size;
    if ((!s->from && !start_decoding(in, s->raw, size)) || !decode(in, s->raw, s->raw + size))
        return false;
    if (s->total > in->max_bytes) {
        s->ended = s->failed = true;
        return too_large(in, &s->error);
    }
    return true;
}

void source_park(source *in)
{
    stream *s = in->stream;
    if (!s || !in->is_file)
        return;
    gzclose(s->file);
    ucnv_close(s->from);
    ucnv_close(s->to);
    pl_buffer_clear(&s->text);
    free(s);
    in->stream = NULL;
}

bool source_resume(source *in, pl_error *err)
{
    if (in->stream)
        return true;
    bool is_stdin = !strcmp(in->path, "-");
    int fd = is_stdin ? dup(STDIN_FILENO) : open(in->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return pl_fail_errno(err, errno, "open %s", source_name(in));
    struct stat status;
    in->is_file = !is_stdin && !fstat(fd, &status) && S_ISREG(status.st_mode);
    in->file_bytes = in->is_file ? status.st_size : 0;
    stream *s = in->stream = PL_NEW(stream);
    s->file = gzdopen(fd, "rb");
    pl_buffer_add(&s->text, "", 0);
    for (size_t lines = 0, seen = 0; lines < HEAD_LINES && seen <= HEAD_BYTES && fill(in);
         seen = s->text.size)
        lines += count_lines(s->text.bytes + seen, s->text.size - seen);
    return source_finished(in, err);
}

source *source_open(const char *path, const char *encoding, pl_error *err)
{
    source *in = PL_NEW(source);
    *in = (source){ .path = pl_strdup(path), .encoding = pl_strdup(encoding), .max_bytes = -1 };
    if (source_resume(in, err))
        return in;
    source_close(in);
    return NULL;
}

void source_close(source *in)
{
    if (!in)
        return;
    in->is_file = true;
    source_park(in);
    free(in->path);
    free(in->encoding);
    free(in);
}

const char *source_name(const source *in)
{
    return strcmp(in->path, "-") ? in->path : "standard input";
}

const char *source_head(const source *in)
{
    return in->stream->text.bytes;
}

bool source_limit(source *in, size_t max_bytes, pl_error *err)
{
    in->max_bytes = max_bytes;
    return in->file_bytes <= max_bytes || too_large(in, err);
}

char *source_line(source *in)
{
    stream *s = in->stream;
    size_t searched = 0;
    char *end;
    while (!(end = memchr(s->text.bytes + s->taken + searched, '\n',
                          s->text.size - s->taken - searched))) {
        searched = s->text.size - s->taken;
        if (searched > SOURCE_MAX_LINE_BYTES || !fill(in))
            break;
    }
    if ((end ? (size_t)(end - s->text.bytes) - s->taken : searched) > SOURCE_MAX_LINE_BYTES) {
        s->text.size = s->taken;
        stop(in, SOURCE_LINE_TOO_LONG);
    }
    s->line_is_open = !end;
    if (s->failed || (!end && !searched))
        return NULL;
    char *line = s->text.bytes + s->taken;
    s->taken = end ? (size_t)(end + 1 - s->text.bytes) : s->text.size;
    for (end = end ? end : line + searched; end > line && end[-1] == ' ';)
        end--;
    *end = 0;
    s->lines++;
    return line;
}

size_t source_read(source *in, char *text, size_t capacity)
{
    stream *s = in->stream;
    while (s->taken == s->text.size)
        if (!fill(in))
            return 0;
    size_t left = s->text.size - s->taken, size = left < capacity ? left : capacity;
    memcpy(text, s->text.bytes + s->taken, size);
    s->taken += size;
    s->lines += count_lines(text, size);
    return size;
}

bool source_finished(const source *in, pl_error *err)
{
    if (in->stream->failed)
        *err = in->stream->error;
    return !in->stream->failed;
}

size_t source_line_number(const source *in)
{
    return in->stream->lines;
}

bool source_line_is_open(const source *in)
{
    return in->stream->line_is_open;
}

static bool fail_at(const source *in, size_t line, pl_error *err, const char *format,
                    va_list arguments)
{
    char message[sizeof err->message];
    vsnprintf(message, sizeof message, format, arguments);
    return pl_fail(err, "%s:%zu: %s", source_name(in), line, message);
}

bool source_fail(const source *in, pl_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_at(in, source_line_number(in), err, format, arguments);
    va_end(arguments);
    return false;
}

bool source_fail_at(const source *in, size_t line, pl_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_at(in, line, err, format, arguments);
    va_end(arguments);
    return false;
}

bool source_expected(const source *in, const char *what, const char *text, pl_error *err)
{
    return source_fail(in, err, "expected %s, but found '%.*s'", what, (int)pl_text_fit(text, 80),
                       text);
}
