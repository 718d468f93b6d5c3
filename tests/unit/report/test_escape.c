#include <stdlib.h>

#include "report/render/document/escape.h"
#include "report/render/document/html.h"
#include "tests/unit/unit.h"

static void check(void (*escape)(pl_buffer *, const char *), const char *text, const char *expected)
{
    pl_buffer out = { 0 };
    escape(&out, text);
    char *escaped = pl_buffer_take(&out);
    assert_string_equal(escaped, expected);
    free(escaped);
}

static void markup_cannot_leave_an_element_or_attribute(void **state)
{
    check(escape_markup, "<a b=\"c\" d='e'>&", "&lt;a b=&quot;c&quot; d=&#39;e&#39;&gt;&amp;");
    check(escape_markup, "\033[31mred\001\xff", "red\uFFFD");
}

static void markdown_keeps_plain_names_readable(void **state)
{
    check(escape_markdown, "plant_tree (libfoliage.so) +1.5 MiB",
          "plant_tree (libfoliage.so) +1.5 MiB");
}

static void markdown_starts_no_block_link_or_mention(void **state)
{
    check(escape_markdown, "__init__ | vector<int>", "\\_\\_init\\_\\_ \\| vector\\<int\\>");
    check(escape_markdown, "    # a\n- b", "\\# a - b");
    check(escape_markdown, "+61 KiB", "+61 KiB");
    check(escape_markdown, "+ item", "\\+ item");
    check(escape_markdown, "12. item", "12\\. item");
    check(escape_markdown, "@all #7 http://a www.b",
          "@\u2060all #\u20607 http:\u2060//a www.\u2060b");
}

static void a_csv_cell_is_one_cell_and_no_formula(void **state)
{
    check(escape_csv, "town", "town");
    check(escape_csv, "a,\"b\"\n", "\"a,\"\"b\"\" \"");
    check(escape_csv, "=1+1", "'=1+1");
    check(escape_csv, "\t@SUM(A1;A2)", "\"' @SUM(A1;A2)\"");
}

static void a_template_escapes_every_string(void **state)
{
    pl_buffer out = { 0 };
    html_add(&out, "<a title=\"%s\">%.*s %d %zu %lld %.1f%% %.3g</a>", "\"><b>", 2, "a&b", -1,
             (size_t)2, 3000000000LL, 4.25, 0.5);
    assert_string_equal(out.bytes,
                        "<a title=\"&quot;&gt;&lt;b&gt;\">a&amp; -1 2 3000000000 4.2% 0.5</a>");
    pl_buffer_clear(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(markup_cannot_leave_an_element_or_attribute),
        cmocka_unit_test(a_template_escapes_every_string),
        cmocka_unit_test(markdown_keeps_plain_names_readable),
        cmocka_unit_test(markdown_starts_no_block_link_or_mention),
        cmocka_unit_test(a_csv_cell_is_one_cell_and_no_formula),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
