#include "tests/unit/import/imported.h"

#define BANNER "Linux 6.1.0 (host) \t03/31/26 \t_x86_64_\t(2 CPU)\n\n"
#define COLUMNS "UID PID minflt/s majflt/s VSZ RSS %MEM Command\n"

static void pidstat_crosses_midnight_on_either_clock(void **state)
{
    assert_series(BANNER "23:59:58 " COLUMNS "23:59:59 0 16 1.00 0.00 9 1 0.01 game\n"
                         "00:00:01 0 16 1.00 0.00 9 2 0.01 game\n"
                         "Average: 0 16 1.00 0.00 9 7 0.01 game\n",
                  "RSS: 0=1024 2=2048");
    assert_series(BANNER "11:59:58 PM " COLUMNS "11:59:59 PM 0 16 1,00 0,00 9 1 0,01 game\n"
                         "12:00:01 AM 0 16 1,00 0,00 9 2 0,01 game\n"
                         "Moyenne : 0 16 1,00 0,00 9 7 0,01 game\n",
                  "RSS: 0=1024 2=2048");
    assert_series(BANNER "23时59分58秒 " COLUMNS "23时59分59秒 0 16 1.00 0.00 9 1 0.01 game\n"
                         "00.00.01 0 16 1.00 0.00 9 2 0.01 game\n",
                  "RSS: 0=1024 2=2048");
}

static void pidstat_takes_memory_from_among_other_tables(void **state)
{
    const char *text = BANNER "21:00:00 UID PID %usr %system %guest %wait %CPU CPU Command\n"
                              "21:00:01 0 16 5 5 5 5 5 5 game\n\n"
                              "21:00:00 " COLUMNS "21:00:01 0 16 1 0 8.0M 1,5M 0.1% game --fast\n"
                              "21:00:01 0 17 1 0 4k 2k 0.1% db\n";
    assert_series(text, "RSS (game 16): 0=1572864; RSS (db 17): 0=2048");
    assert_series(text, "VSZ (game 16): 0=8388608; VSZ (db 17): 0=4096", COLUMN("vsz"));
    assert_series(text, "RSS (db 17): 0=2048", COLUMN("db"));
    assert_series(text, "RSS (game 16): 0=1572864", COLUMN("16"));
    assert_refused(text, "--column 'web' matches no readings", COLUMN("web"));
}

static void pidstat_counts_a_process_once_for_all_its_threads(void **state)
{
    assert_series(BANNER
                  "# Time UID TGID TID minflt/s majflt/s VSZ RSS %MEM Command\n"
                  "1774990800 0 16 - 1 0 9 4 0.1 game\n1774990800 0 - 16 1 0 9 4 0.1 |__game\n",
                  "RSS: 0=4096");
}

static void pidstat_names_what_is_wrong(void **state)
{
    assert_refused(BANNER "21:00:00 " COLUMNS "21:00:01 0 16 1 0 9\n", ":4: expected 8 cells");
    assert_refused(BANNER "21:00:00 UID PID %usr %CPU Command\n21:00:01 0 16 1 1 game\n",
                   "with -r");
}

static void mprof_has_the_value_first(void **state)
{
    assert_series(
        "CMDLINE python3 a.py\nMEM 1.0 1774990800.0\nCHLD 0 0.5 1774990800.5\n"
        "FUNC f 1 1774990800 2 1774990801 0\nMEM 2.0 1774990801.0\nMEM 0.0 1774990802.0\n",
        "MEM: 0=1048576 1=2097152; CHLD 0: 0.5=524288");
    assert_refused("MEM 1.0 1774990800.0\nMEM 1.0\n", ":2: expected a time");
}

static void mprof_runs_appended_to_one_file_stay_apart(void **state)
{
    assert_series("CMDLINE a\nMEM 1.0 1774990800\nCMDLINE a\nMEM 1.0 1774990860\n",
                  "MEM, life 1: 0=1048576; MEM, life 2: 60=1048576");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pidstat_crosses_midnight_on_either_clock),
        cmocka_unit_test(pidstat_takes_memory_from_among_other_tables),
        cmocka_unit_test(pidstat_counts_a_process_once_for_all_its_threads),
        cmocka_unit_test(pidstat_names_what_is_wrong),
        cmocka_unit_test(mprof_has_the_value_first),
        cmocka_unit_test(mprof_runs_appended_to_one_file_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
