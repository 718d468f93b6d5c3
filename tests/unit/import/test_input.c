#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "store/base/buffer.h"
#include "store/base/input.h"
#include "store/base/memory.h"
#include "tests/unit/unit.h"

static void write_bytes(const void *bytes, size_t size)
{
    FILE *file = fopen("in", "wb");
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
}

#define WRITE(literal) write_bytes(literal, sizeof(literal) - 1)

/* The lines of the file with a bar after each, or the error. Valid until the next call. */
static const char *lines(const char *encoding)
{
    static pl_error result;
    pl_input *in = pl_input_open("in", encoding ? encoding : "UTF-8", &result);
    pl_buffer seen = { 0 };
    for (const char *line; in && (line = pl_input_line(in));)
        pl_buffer_printf(&seen, "%s%s", line, *line ? "|" : "_");
    if (in && pl_input_finished(in, &result))
        pl_fail(&result, "%s", seen.size > 20 ? seen.bytes + seen.size - 20 : seen.bytes);
    pl_input_close(in);
    pl_buffer_clear(&seen);
    return result.message;
}

static void a_mark_or_the_option_names_the_encoding(void **state)
{
    WRITE("\xef\xbb\xbfä\n");
    assert_string_equal(lines(NULL), "ä|");
    WRITE("\xff\xfe\xe4\0\r\0\n\0z\0");
    assert_string_equal(lines(NULL), "ä|z|");
    assert_string_equal(lines("windows-1252"), "ä|z|");
    WRITE("\xfe\xff\0\xe4");
    assert_string_equal(lines(NULL), "ä|");
    WRITE("a\n\xe4z\n");
    assert_string_equal(lines("windows-1252"), "a|äz|");
    assert_contains(lines("klingon"), "--encoding: 'klingon'");
}

static void other_bytes_are_refused_and_not_guessed_at(void **state)
{
    WRITE("a\n\xe4z\n");
    assert_contains(lines(NULL), "in:2: this is not UTF-8 text; name its encoding");
    WRITE("a\0b\0");
    assert_contains(lines(NULL), "in:1: expected text, but found a zero byte");
}

static void characters_and_line_ends_may_straddle_chunks(void **state)
{
    for (size_t padding = 65530; padding < 65540; padding++) {
        char *text = pl_format("%*s€\r\nb\rc\n", (int)padding, "");
        write_bytes(text, strlen(text));
        assert_string_equal(lines(NULL), "            €|b|c|");
        free(text);
    }
}

static void gzip_is_undone_and_must_be_whole(void **state)
{
    gzFile file = gzopen("in", "wb");
    gzputs(file, "one\ntwo\n");
    gzclose(file);
    assert_string_equal(lines(NULL), "one|two|");
    assert_int_equal(truncate("in", 16), 0);
    assert_contains(lines(NULL), "damaged or cut short");
}

static void limits_are_enforced(void **state)
{
    char *text = pl_format("a\n%*s\n", (int)(2 * PL_INPUT_MAX_LINE_BYTES), "b");
    write_bytes(text, strlen(text));
    free(text);
    assert_contains(lines(NULL), "in:2: the line is longer than 4 MiB");

    pl_error err;
    pl_input *in = pl_input_open("in", NULL, &err);
    assert_false(pl_input_limit(in, 1 << 20, &err));
    assert_contains(err.message, "in: larger than 1 MiB");
    pl_input_close(in);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        unit_test_in_scratch(a_mark_or_the_option_names_the_encoding),
        unit_test_in_scratch(other_bytes_are_refused_and_not_guessed_at),
        unit_test_in_scratch(characters_and_line_ends_may_straddle_chunks),
        unit_test_in_scratch(gzip_is_undone_and_must_be_whole),
        unit_test_in_scratch(limits_are_enforced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
