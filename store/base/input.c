#include "store/base/input.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unicode/ucnv.h>
#include <uv.h>
#include <zlib.h>

#include "store/base/memory.h"
#include "store/base/text.h"
#include "store/base/units.h"

#define CHUNK_BYTES ((size_t)64 << 10)
#define HEAD_LINES 300
/* So that a line which starts in the first half is whole. */
#define HEAD_BYTES (2 * PL_INPUT_MAX_LINE_BYTES)
#define PIVOT_UNITS 1024
#define BINARY_TEST_BYTES 1024
#define BINARY_CONTROL_BYTES 4 /* a terminal's log may have one or two */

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
    bool binary, unterminated, ended, failed;
    pl_error error;
} stream;

struct pl_input {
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
static bool stop(pl_input *in, const char *cause)
{
    stream *s = in->stream;
    size_t line = s->lines + 1 + count_lines(s->text.bytes + s->taken, s->text.size - s->taken);
    s->ended = s->failed = true;
    return pl_input_fail_at(in, line, &s->error, "%s", cause);
}

static bool too_large(const pl_input *in, pl_error *err)
{
    return pl_fail(err, "%s: larger than %s, the limit", pl_input_name(in),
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

static bool is_binary(const char *raw, int size)
{
    /* UTF-16 without a mark is text, whose encoding the user must name. */
    if (size >= 4 && !raw[0] == !raw[2] && !raw[1] == !raw[3] && !raw[0] != !raw[1])
        return false;
    int controls = 0;
    for (int i = 0; i < size && i < BINARY_TEST_BYTES; i++)
        controls +=
            (unsigned char)raw[i] < ' ' && (raw[i] < '\a' || raw[i] > '\r') && raw[i] != 033;
    return controls >= BINARY_CONTROL_BYTES;
}

static bool stop_at_bad_text(pl_input *in, const char *problem, const char *example)
{
    char cause[200];
    snprintf(cause, sizeof cause, "%s; %s%s", problem,
             in->encoding ? "name its encoding, as in --encoding "
                          : "save it as UTF-8, or as UTF-16 with a byte-order mark",
             in->encoding ? example : "");
    return stop(in, cause);
}

static bool start_decoding(pl_input *in, const char *raw, int size)
{
    stream *s = in->stream;
    UErrorCode status = U_ZERO_ERROR;
    const char *marked = ucnv_detectUnicodeSignature(raw, size, NULL, &status);
    s->from = ucnv_open(marked ? marked : in->encoding ? in->encoding : "UTF-8", &status);
    s->to = ucnv_open("UTF-8", &status);
    ucnv_setToUCallBack(s->from, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
    s->pivot_read = s->pivot_write = s->pivot;
    if (U_SUCCESS(status)) {
        s->binary = !marked && ucnv_getMinCharSize(s->from) == 1 && is_binary(raw, size);
        return true;
    }
    s->ended = s->failed = true;
    return pl_fail(&s->error, "--encoding: '%s' is not an encoding, such as windows-1252",
                   in->encoding);
}

static bool decode(pl_input *in, const char *raw, const char *raw_end)
{
    stream *s = in->stream;
    if (s->binary) {
        pl_buffer_add(&s->text, raw, raw_end - raw);
        s->total += raw_end - raw;
        return true;
    }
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
        if (zero && s->total < 2)
            return stop_at_bad_text(in, "expected text, but found a zero byte", "utf-16le");
        if (zero)
            return stop(in, "expected text, but found a zero byte: the file is binary or damaged");
    } while (status == U_BUFFER_OVERFLOW_ERROR);
    if (U_SUCCESS(status))
        return true;
    char problem[100];
    snprintf(problem, sizeof problem, "this is not %s text",
             ucnv_getName(s->from, &(UErrorCode){ U_ZERO_ERROR }));
    return stop_at_bad_text(in, problem, "windows-1252");
}

/* Decodes one more chunk, unless the input has ended. */
static bool fill(pl_input *in)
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

void pl_input_suspend(pl_input *in)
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

bool pl_input_resume(pl_input *in, pl_error *err)
{
    if (in->stream)
        return true;
    gzFile file = in->path ? gzopen(in->path, "rbe") : gzdopen(fileno(stdin), "rb");
    if (!file)
        return pl_fail_errno(err, errno, "read %s", pl_input_name(in));
    uv_fs_t request = { 0 };
    in->is_file = in->path && !uv_fs_stat(NULL, &request, in->path, NULL) &&
                  (request.statbuf.st_mode & S_IFMT) == S_IFREG;
    in->file_bytes = in->is_file ? request.statbuf.st_size : 0;
    uv_fs_req_cleanup(&request);
    stream *s = in->stream = PL_NEW(stream);
    s->file = file;
    pl_buffer_add(&s->text, "", 0);
    for (size_t lines = 0, seen = 0; lines < HEAD_LINES && seen <= HEAD_BYTES && fill(in);
         seen = s->text.size)
        lines += count_lines(s->text.bytes + seen, s->text.size - seen);
    return pl_input_finished(in, err);
}

pl_input *pl_input_open(const char *path, const char *encoding, pl_error *err)
{
    pl_input *in = PL_NEW(pl_input);
    *in = (pl_input){ .path = pl_strdup(path), .encoding = pl_strdup(encoding), .max_bytes = -1 };
    if (pl_input_resume(in, err))
        return in;
    pl_input_close(in);
    return NULL;
}

void pl_input_close(pl_input *in)
{
    if (!in)
        return;
    in->is_file = true;
    pl_input_suspend(in);
    free(in->path);
    free(in->encoding);
    free(in);
}

const char *pl_input_name(const pl_input *in)
{
    return in->path ? in->path : "standard input";
}

bool pl_input_is_binary(const pl_input *in)
{
    return in->stream->binary;
}

const char *pl_input_head(const pl_input *in)
{
    return in->stream->text.bytes;
}

bool pl_input_limit(pl_input *in, size_t max_bytes, pl_error *err)
{
    in->max_bytes = max_bytes;
    return PL_MAX(in->file_bytes, in->stream->total) <= max_bytes || too_large(in, err);
}

char *pl_input_line(pl_input *in)
{
    stream *s = in->stream;
    if (s->binary && !s->failed)
        stop(in, "expected text, but this is a binary file");
    size_t searched = 0;
    char *end;
    while (!(end = memchr(s->text.bytes + s->taken + searched, '\n',
                          s->text.size - s->taken - searched))) {
        searched = s->text.size - s->taken;
        if (searched > PL_INPUT_MAX_LINE_BYTES || !fill(in))
            break;
    }
    if ((end ? (size_t)(end - s->text.bytes) - s->taken : searched) > PL_INPUT_MAX_LINE_BYTES) {
        s->text.size = s->taken;
        stop(in, PL_INPUT_LINE_TOO_LONG);
    }
    if (s->failed || (!end && !searched))
        return NULL;
    s->unterminated = !end;
    char *line = s->text.bytes + s->taken;
    s->taken = end ? (size_t)(end + 1 - s->text.bytes) : s->text.size;
    for (end = end ? end : line + searched; end > line && end[-1] == ' ';)
        end--;
    *end = 0;
    s->lines++;
    return line;
}

bool pl_input_read_all(pl_input *in, pl_buffer *contents, pl_error *err)
{
    stream *s = in->stream;
    do {
        pl_buffer_add(contents, s->text.bytes + s->taken, s->text.size - s->taken);
        s->lines += count_lines(s->text.bytes + s->taken, s->text.size - s->taken);
        s->taken = s->text.size;
    } while (fill(in));
    return pl_input_finished(in, err);
}

bool pl_input_finished(const pl_input *in, pl_error *err)
{
    if (in->stream->failed)
        *err = in->stream->error;
    return !in->stream->failed;
}

size_t pl_input_line_number(const pl_input *in)
{
    return in->stream->lines;
}

bool pl_input_line_is_unterminated(const pl_input *in)
{
    return in->stream->unterminated;
}

static bool fail_at(const pl_input *in, size_t line, pl_error *err, const char *format,
                    va_list arguments)
{
    char message[sizeof err->message];
    vsnprintf(message, sizeof message, format, arguments);
    return pl_fail(err, "%s:%zu: %s", pl_input_name(in), line, message);
}

bool pl_input_fail(const pl_input *in, pl_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_at(in, pl_input_line_number(in), err, format, arguments);
    va_end(arguments);
    return false;
}

bool pl_input_fail_at(const pl_input *in, size_t line, pl_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_at(in, line, err, format, arguments);
    va_end(arguments);
    return false;
}

bool pl_input_expected(const pl_input *in, const char *what, const char *text, pl_error *err)
{
    return pl_input_fail(in, err, "expected %s, but found '%.*s'", what, (int)pl_text_fit(text, 80),
                         text);
}
