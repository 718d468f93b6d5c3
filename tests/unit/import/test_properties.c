/* Seeded random inputs. A failure prints the text that caused it. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "tests/unit/import/imported.h"

#define ROUNDS 150
#define POINTS 12
#define PICK(array) (array)[below(PL_COUNT(array))]

static unsigned short seed[3];

static size_t below(size_t limit)
{
    return (size_t)nrand48(seed) % limit;
}

typedef struct {
    time_t unix_s[POINTS];
    long long kib[POINTS];
} night;

static night random_night(void)
{
    night n = { { 1700000000 + (time_t)below(100000000) }, { 1024 + (long long)below(9000000) } };
    for (int i = 1; i < POINTS; i++) {
        n.unix_s[i] = n.unix_s[i - 1] + 1 + (time_t)below(7200);
        n.kib[i] = n.kib[i - 1] + 1 + (long long)below(5000);
    }
    return n;
}

static pl_label spelled(time_t unix_s, const char *format)
{
    pl_label label;
    struct tm parts;
    strftime(label.text, sizeof label.text, format, gmtime_r(&unix_s, &parts));
    return label;
}

/* Clears the text. */
static void assert_reads_as(pl_buffer *text, const night *n)
{
    pl_recording r = imported(text->bytes, NULL);
    const pl_readings *readings = &r.series.items->readings;
    bool same = r.series.count == 1 && readings->count == POINTS;
    for (int i = 0; same && i < POINTS; i++)
        same = fabs(readings->items[i].time_s - (double)(n->unix_s[i] - n->unix_s[0])) < 1e-3 &&
               fabs(readings->items[i].value - PL_KIB * (double)n->kib[i]) <= 1;
    if (!same)
        fail_msg("misread:\n%s", text->bytes);
    pl_recording_clear(&r);
    pl_buffer_clear(text);
}

static void write_table(pl_buffer *text, const night *n)
{
    static const char *const separators[] = { ",", ";", "\t", ", ", "   " };
    static const char *const ends[] = { "\n", "\r\n", "\r", "\n\n" };
    static const char *const titles[] = { "", "Soak test\n\n", "# by night\n", "\uFEFF" };
    static const char *const dates[] = {
        "%F %T", "%FT%TZ", "%d.%m.%Y %T", "%m/%d/%Y %I:%M:%S %p", "%d/%m/%y %T", "%d %b %Y %T", "%T"
    };
    const char *separator = PICK(separators), *end = PICK(ends), *date = PICK(dates);
    const char *quote = *separator != ' ' && below(2) ? "\"" : "";
    bool in_mib = below(2), comma = (*separator != ',' || *quote) && below(2), reversed = below(2);
    pl_buffer_printf(text, "%sTime%sCPU%s%s%s", PICK(titles), separator, separator,
                     in_mib ? "Memory (MiB)" : "rss_kb", end);
    for (int row = 0; row < POINTS; row++) {
        int i = reversed ? POINTS - 1 - row : row;
        char *value =
            in_mib ? pl_format("%.10f", (double)n->kib[i] / PL_KIB) : pl_format("%lld", n->kib[i]);
        if (in_mib && comma)
            *strchr(value, '.') = ',';
        pl_buffer_printf(text, "%s%s%s%s%zu%s%s%s%s%s", quote, spelled(n->unix_s[i], date).text,
                         quote, separator, below(100), separator, quote, value, quote, end);
        free(value);
    }
}

static void write_pidstat(pl_buffer *text, const night *n)
{
    const char *clock = below(2) ? "%T" : "%I:%M:%S %p";
    for (int i = 0; i < POINTS; i++) {
        if (!i || !below(4))
            pl_buffer_printf(text, "\n%s UID PID minflt/s VSZ RSS Command\n",
                             spelled(n->unix_s[i], clock).text);
        pl_buffer_printf(text, "%s 0 7 1.00 9 %lld game\n", spelled(n->unix_s[i], clock).text,
                         n->kib[i]);
    }
}

static void write_mprof(pl_buffer *text, const night *n)
{
    for (int i = 0; i < POINTS; i++)
        pl_buffer_printf(text, "MEM %f %lld.0000\n", (double)n->kib[i] / PL_KIB,
                         (long long)n->unix_s[i]);
}

static void write_massif(pl_buffer *text, const night *n)
{
    pl_buffer_add_text(text, "desc: (none)\ncmd: game\ntime_unit: ms\n");
    for (int i = 0; i < POINTS; i++)
        pl_buffer_printf(text,
                         "snapshot=%d\ntime=%lld000\nmem_heap_B=%lld\nheap_tree=detailed\n"
                         "n1: 9 (heap)\n n1: 9 0x1: f (a.c:1)\n  n0: 9 0x2: ??? (in /a.so)\n",
                         i, (long long)(n->unix_s[i] - n->unix_s[0]), 1024 * n->kib[i]);
}

static void write_prometheus(pl_buffer *text, const night *n)
{
    const char *space = below(2) ? "" : "\n  ";
    pl_buffer_printf(text, "{%s\"data\"%s:{\"result\":%s[{\"values\":[", space, space, space);
    for (int i = 0; i < POINTS; i++)
        pl_buffer_printf(text, "%s[%lld,%s\"%lld\"]", i ? "," : "", (long long)n->unix_s[i], space,
                         1024 * n->kib[i]);
    pl_buffer_printf(text, "]}%s]}%s}", space, space);
}

static void (*const night_writers[])(pl_buffer *, const night *) = { write_table,     write_table,
                                                                     write_table,     write_pidstat,
                                                                     write_mprof,     write_massif,
                                                                     write_prometheus };

static void a_night_reads_back_from_any_dialect(void **state)
{
    for (size_t round = 0; round < ROUNDS * PL_COUNT(night_writers); round++) {
        night n = random_night();
        pl_buffer text = { 0 };
        night_writers[round % PL_COUNT(night_writers)](&text, &n);
        assert_reads_as(&text, &n);
    }
}

/* Returns its bytes. */
static int64_t write_dump(pl_buffer *text)
{
    int64_t total = 0;
    pl_buffer_add_text(text, "heap_v2/1\n");
    for (size_t left = 1 + below(20); left--;) {
        size_t bytes = below(1 << 30);
        pl_buffer_printf(text, "@ 0x%zx 0x%zx\n t*: 1: %zu [0: 0]\n", below(3), below(3), bytes);
        total += (int64_t)bytes;
    }
    pl_buffer_add_text(text, "MAPPED_LIBRARIES:\n1-2 r-xp 00000000 fe:00 1 /bin/game\n");
    return total;
}

static void a_dump_s_stacks_add_up_to_its_series(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        pl_buffer text = { 0 };
        int64_t total = write_dump(&text), of_stacks = 0;
        pl_recording r = imported(text.bytes, NULL);
        PL_EACH (stack, r.profile.stacks)
            of_stacks += pl_stack_usage_at(stack, 0).bytes;
        assert_int_equal(of_stacks, total);
        assert_near(r.series.items->readings.items->value, (double)total, 0);
        pl_recording_clear(&r);
        pl_buffer_clear(&text);
    }
}

enum { LOGS = 5, SLOTS = 60, TRACES = 3 };

/* What each address holds in each log. Trace 0 is none. */
typedef struct {
    size_t trace[LOGS][SLOTS], size[LOGS][SLOTS];
} heap_history;

static void write_logs(pl_buffer *text, heap_history *h)
{
    for (int log = 0; log < LOGS; log++)
        for (size_t i = 0, first = below(SLOTS); i < SLOTS; i++) {
            size_t slot = (first + 7 * i) % SLOTS, *trace = &h->trace[log][slot],
                   *size = &h->size[log][slot];
            bool stays = log && below(3);
            *trace = slot < TRACES ? slot + 1 : stays ? h->trace[log - 1][slot] : below(TRACES + 1);
            *size = stays ? h->size[log - 1][slot] : 8 + below(2);
            if (*trace)
                pl_buffer_printf(text, "%zX bytes + 8 at %zX by BackTrace%zX\n", *size,
                                 (size_t)(slot * 0x3456789ABCDULL), *trace);
            pl_buffer_add_text(text, i + 1 == SLOTS ? "\f" : "");
        }
}

static void check_trace(const pl_stack *stack, const heap_history *h)
{
    size_t trace = (size_t)(stack->label[strlen("BackTrace")] - '0');
    int64_t shared[LOGS] = { 0 }, born[LOGS] = { 0 };
    for (int slot = 0; slot < SLOTS; slot++) {
        if (h->trace[LOGS - 1][slot] != trace)
            continue;
        int birth = LOGS - 1;
        while (birth && h->trace[birth - 1][slot] == trace &&
               h->size[birth - 1][slot] == h->size[birth][slot])
            birth--;
        born[birth]++;
        for (int log = 0; log < LOGS; log++)
            shared[log] += h->trace[log][slot] == trace;
    }
    assert_memory_equal(stack->shared_with_last.items, shared, (LOGS - 1) * sizeof *shared);
    PL_EACH (cohort, stack->cohorts)
        born[cohort->epoch] -= cohort->snapshot == LOGS - 1 ? cohort->blocks : 0;
    assert_memory_equal(born, (int64_t[LOGS]){ 0 }, sizeof born);
}

static void umdh_address_matching_agrees_with_a_plain_count(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        heap_history h;
        pl_buffer text = { 0 };
        write_logs(&text, &h);
        pl_recording r = imported(text.bytes, NULL);
        assert_int_equal(r.profile.stacks.count, TRACES);
        PL_EACH (stack, r.profile.stacks)
            check_trace(stack, &h);
        pl_recording_clear(&r);
        pl_buffer_clear(&text);
    }
}

static void damage(pl_buffer *text)
{
    static const char bytes[] = "0199AFx ,.;:-\"\n\t\f\xff";
    char *at = text->bytes + below(text->size), *end = text->bytes + text->size;
    size_t length = below(end - at < 30 ? (size_t)(end - at) : 30);
    if (below(2)) {
        *at = bytes[below(sizeof bytes)];
    } else {
        memmove(at, at + length, end - at - length);
        text->size -= length;
    }
}

static void a_damaged_file_gives_a_sound_recording_or_a_message(void **state)
{
    const size_t kinds = PL_COUNT(night_writers) + 2;
    for (size_t round = 0; round < ROUNDS * kinds; round++) {
        pl_buffer text = { 0 };
        night n = random_night();
        if (round % kinds < PL_COUNT(night_writers))
            night_writers[round % kinds](&text, &n);
        else if (below(2))
            write_dump(&text);
        else
            write_logs(&text, &(heap_history){ 0 });
        for (size_t left = 1 + below(3); left--;)
            damage(&text);
        pl_recording r = { 0 };
        pl_error err = { 0 };
        bool accepted = import_bytes(&(import_options){ 0 }, text.bytes, text.size, &r, &err);
        const char *flaw = accepted ? recording_flaw(&r) : *err.message ? NULL : "no message";
        if (flaw)
            fail_msg("%s, of:\n%.*s", flaw, (int)text.size, text.bytes);
        pl_recording_clear(&r);
        pl_buffer_clear(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_night_reads_back_from_any_dialect),
        cmocka_unit_test(a_dump_s_stacks_add_up_to_its_series),
        cmocka_unit_test(umdh_address_matching_agrees_with_a_plain_count),
        cmocka_unit_test(a_damaged_file_gives_a_sound_recording_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
