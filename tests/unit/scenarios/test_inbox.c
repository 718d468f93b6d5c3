#include "scenarios/engine/inbox.h"
#include "tests/unit/unit.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>

static inbox *box;

static int open_box(void **state)
{
    box = inbox_open();
    return 0;
}

static int close_box(void **state)
{
    inbox_close(box);
    return 0;
}

static void feed(const char *text)
{
    inbox_feed(box, 1, text, strlen(text));
}

static void type(const char *text)
{
    inbox_ignore_echo(box, text, strlen(text));
}

static void fall_silent(void)
{
    while (inbox_needs_ticks(box))
        inbox_tick(box);
}

static const char *take(const char *text)
{
    static char taken[200];
    span line;
    assert_non_null(inbox_await(box, text, &(pl_error){ 0 }));
    if (!inbox_take(box, &line))
        return "(none)";
    snprintf(taken, sizeof taken, "%.*s", (int)line.size, line.bytes);
    return taken;
}

/* Megabytes of lines: numbered ones, or random letters. */
static void flood(int megabytes, bool random)
{
    static uint32_t n;
    pl_buffer chunk = { 0 };
    for (int i = 0; i < megabytes * 16; i++) {
        for (chunk.size = 0; chunk.size < 65536; n++) {
            char line[] = "frame 00000000 was drawn in good time, as were all that came before\n";
            for (uint32_t at = 6, bits = n * 2654435761U; at < 14; at++, bits >>= 4)
                line[at] = (char)(random ? 'a' + bits % 16 : '0' + bits % 10);
            pl_buffer_add_text(&chunk, line);
        }
        inbox_feed(box, 2, chunk.bytes, chunk.size);
    }
    pl_buffer_clear(&chunk);
}

static void lines_are_the_same_however_they_are_cut(void **state)
{
    const char *text =
        "\033[1;32mloaded\033[0m 123\r\n]\b \bDONE_1\r\r\n\u200eMap é\b\b generated\n"
        "10%\r100%\n\nlast\n";
    const char *lines[] = { "loaded 123", "DONE_1", "Map generated", "10%", "100%", "", "last" };
    for (size_t step = 1, size = strlen(text); step <= size; step++) {
        size_t seen = 0;
        for (size_t at = 0; at < size; at += step) {
            inbox_feed(box, 1, text + at, step < size - at ? step : size - at);
            for (const char *line; strcmp(line = take("^.*$"), "(none)") != 0;)
                assert_string_equal(line, lines[seen++ % PL_COUNT(lines)]);
        }
        assert_int_equal(seen, PL_COUNT(lines));
    }
}

static void the_streams_do_not_mix(void **state)
{
    feed("DO");
    inbox_feed(box, 2, "warning\n", 8);
    feed("NE\n");
    assert_string_equal(take("^DONE$"), "DONE");
}

static void a_match_stays_within_a_line(void **state)
{
    feed("a\nb\na b\n");
    assert_string_equal(take("a[[:space:]]b"), "a b");
}

static void a_prompt_matches_at_once_and_other_open_lines_after_silence(void **state)
{
    feed("game> ");
    assert_string_equal(take("> $"), "game> ");
    assert_string_equal(take("> $"), "(none)");
    feed("count 1");
    assert_string_equal(take("^count [0-9]+"), "(none)");
    feed("2");
    fall_silent();
    assert_string_equal(take("^count [0-9]+"), "count 12");
    feed("\r\n");
    assert_string_equal(take("^"), "(none)");
}

static void an_earlier_prompt_is_discarded_too(void **state)
{
    take("> ");
    feed("ready\n> ");
    inbox_discard(box);
    feed("working\n");
    assert_string_equal(take("> "), "(none)");
}

static void echo_is_neither_an_answer_nor_a_failure(void **state)
{
    inbox_fail_on(box, "error", &(pl_error){ 0 });
    type("log error; echo DONE\nsecond DONE\n");
    feed("]log error; echo DONE\r\n>>> second DONE\r\n");
    assert_string_equal(take("DONE"), "(none)");
    assert_null(inbox_failure(box));
    feed("loading");
    type("DONE\n");
    feed("DONE\r\nDONE\r\n");
    assert_string_equal(take("DONE"), "DONE");
    assert_string_equal(take("DONE"), "(none)");
}

static void a_reply_that_ends_like_the_input_is_no_echo(void **state)
{
    type("town\n");
    feed("loaded town\r\n");
    assert_string_equal(take("town"), "loaded town");
}

static void failures_are_seen_in_waiting_open_and_unkept_lines(void **state)
{
    feed("early trouble\n");
    inbox_fail_on(box, "trouble", &(pl_error){ 0 });
    assert_string_equal(inbox_failure(box), "early trouble");
    inbox_close(box);
    box = inbox_open();
    inbox_stop_keeping(box);
    inbox_fail_on(box, "^fatal", &(pl_error){ 0 });
    feed("fine\nfatal: no newline");
    fall_silent();
    assert_string_equal(inbox_failure(box), "fatal: no newline");
}

static void a_rare_line_survives_a_flood(void **state)
{
    flood(3, false);
    feed("loaded 7\n");
    flood(8, false);
    assert_string_equal(take("^loaded"), "loaded 7");
}

static void the_awaited_line_and_failures_survive_any_flood(void **state)
{
    inbox_fail_on(box, "^oops", &(pl_error){ 0 });
    flood(3, true);
    assert_string_equal(take("^loaded"), "(none)");
    feed("loaded 1\noops\n");
    flood(5, true);
    feed("loaded 2\n");
    flood(5, true);
    assert_string_equal(take("^loaded"), "loaded 1");
    assert_string_equal(take("^loaded"), "loaded 2");
    assert_string_equal(inbox_failure(box), "oops");
}

static size_t heap_in_use(void)
{
#ifdef _WIN32
    size_t bytes = 0;
    for (_HEAPINFO entry = { 0 }; _heapwalk(&entry) == _HEAPOK;)
        bytes += entry._useflag == _USEDENTRY ? entry._size : 0;
    return bytes;
#else
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
#endif
}

static void memory_is_bounded_whatever_comes(void **state)
{
    static char endless[65536];
    size_t before = heap_in_use();
    take("^x");
    flood(12, true);
    memset(endless, 'x', sizeof endless);
    for (int i = 0; i < 200; i++) /* every piece of it is awaited */
        inbox_feed(box, 1, endless, sizeof endless);
    assert_true(heap_in_use() < before + (6 << 20));
}

#define box_test(test) cmocka_unit_test_setup_teardown(test, open_box, close_box)

int main(void)
{
    const struct CMUnitTest tests[] = {
        box_test(lines_are_the_same_however_they_are_cut),
        box_test(the_streams_do_not_mix),
        box_test(a_match_stays_within_a_line),
        box_test(a_prompt_matches_at_once_and_other_open_lines_after_silence),
        box_test(an_earlier_prompt_is_discarded_too),
        box_test(echo_is_neither_an_answer_nor_a_failure),
        box_test(a_reply_that_ends_like_the_input_is_no_echo),
        box_test(failures_are_seen_in_waiting_open_and_unkept_lines),
        box_test(a_rare_line_survives_a_flood),
        box_test(the_awaited_line_and_failures_survive_any_flood),
        box_test(memory_is_bounded_whatever_comes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
