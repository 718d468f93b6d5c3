#include <string.h>

#include "store/base/index.h"
#include "store/base/text.h"
#include "tests/unit/unit.h"

static void assert_line(const char *text, const char *expected)
{
    char *line = pl_text_line(text);
    assert_string_equal(line, expected);
    free(line);
}

static void escapes_and_controls_are_removed(void **state)
{
    assert_line("\033[1;31mred\033[0m", "red");
    assert_line("\033]0;title\atext\033(B", "text");
    assert_line("a\tb\nc\r\a", "a b c");
    assert_line("cut\033[", "cut");
    assert_line("\xc2\x9b"
                "2J",
                "2J");
}

static void broken_utf8_is_replaced_and_good_is_kept(void **state)
{
    assert_line("Größe 湿地", "Größe 湿地");
    assert_line("a\xffz", "a\uFFFDz");
    assert_line("\xe6\xb9", "\uFFFD\uFFFD");
    assert_line("\xed\xa0\x80", "\uFFFD\uFFFD\uFFFD");
    assert_line("\xef\xbf\xbf", "\uFFFD");
}

static void widths_and_cuts_respect_characters(void **state)
{
    assert_int_equal(pl_text_width("é湿"), 3);
    assert_int_equal(pl_text_fit("é湿", 4), 2);
    assert_int_equal(pl_text_fit("é湿", 99), 5);
}

static void shell_words_are_quoted_only_when_needed(void **state)
{
    pl_buffer line = { 0 };
    const char *const words[] = { "--each=a,b", "", "it's $HOME" };
    for (size_t i = 0; i < PL_COUNT(words); i++)
        pl_add_shell_word(&line, words[i]);
    assert_string_equal(line.bytes, "--each=a,b'''it'\\''s $HOME'");
    pl_buffer_clear(&line);
}

static void index_numbers_keys_in_order_of_arrival(void **state)
{
    pl_index index = { 0 };
    assert_int_equal(pl_index_find(&index, "", 0), PL_NONE);
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t key = 0; key < 5000; key++)
            assert_int_equal(pl_index_add(&index, &key, sizeof key), key);
    assert_int_equal(pl_index_add(&index, "", 0), 5000);
    assert_int_equal(pl_index_find(&index, "absent", 6), PL_NONE);
    pl_index_clear(&index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escapes_and_controls_are_removed),
        cmocka_unit_test(broken_utf8_is_replaced_and_good_is_kept),
        cmocka_unit_test(widths_and_cuts_respect_characters),
        cmocka_unit_test(shell_words_are_quoted_only_when_needed),
        cmocka_unit_test(index_numbers_keys_in_order_of_arrival),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
