#include <uv.h>

#include "config/command_line.h"
#include "tests/unit/unit.h"

static session_config session;
static process_config process;
static char *config_path, *repeat_line;
static pl_strings operands;
static pl_error err;

static const option_group groups[] = {
    { NULL, session_options, &session.session },
    { NULL, config_options, &config_path },
    { NULL, launch_options, &session.session },
    { NULL, cycle_options, &session.session },
    { NULL, criteria_options, &session.session.criteria },
    { NULL, alert_options, &session.alerts },
    { NULL, service_options, &process.service },
    { NULL, job_options, &session.job },
    { 0 },
};

static int forget(void **state)
{
    session_config_clear(&session);
    process_config_clear(&process);
    pl_replace(&config_path, NULL);
    pl_replace(&repeat_line, NULL);
    pl_strings_clear(&operands);
    return 0;
}

/* As `plateau run` does. */
static bool read_words(int argc, char **argv)
{
    forget(NULL);
    session = session_config_default();
    process = process_config_default();
    option_syntax syntax = { "run", .groups = groups, .most_operands = 3,
                             .operands_end_options = true };
    parsed_arguments given;
    bool ok = arguments_parse(&syntax, argc, argv, &given, &err) &&
              config_read_for_arguments(&given, true, &process, &session, &err) &&
              arguments_apply(&given, &err);
    repeat_line = config_command_line("run", argc, argv, &given);
    operands = pl_strings_copy(&given.operands);
    arguments_clear(&given);
    return ok;
}

#define WORDS(...) PL_COUNT(((char *[]){ __VA_ARGS__ })), ((char *[]){ __VA_ARGS__ })
#define assert_refused(cause, ...) \
    (assert_false(read_words(WORDS(__VA_ARGS__))), assert_contains(err.message, cause))

static const pl_workload *const workload = &session.session.workload;

static void a_value_follows_its_option_or_an_equals_sign(void **state)
{
    assert_true(
        read_words(WORDS("--send", "--help", "--expect=a=b", "--each", "a, b", "--each=c")));
    assert_string_equal(workload->send, "--help");
    assert_string_equal(workload->expect, "a=b");
    assert_int_equal(workload->levels.count, 3);
    assert_string_equal(workload->levels.items[1], "b");
}

static void the_command_keeps_its_own_options(void **state)
{
    assert_true(read_words(WORDS("--cycles", "5", "./game", "--cycles", "--")));
    assert_int_equal(session.session.cycles, 5);
    assert_int_equal(operands.count, 3);
    assert_string_equal(operands.items[2], "--");
}

static void a_mistake_is_named(void **state)
{
    assert_refused("did you mean --cycles?", "--cycels", "5");
    assert_refused("unknown option --frobnicate; --help", "--frobnicate");
    assert_refused("--hold needs a value: T", "--hold", "--", "./game");
    assert_refused("--cycles: '0' is not a whole number", "--cycles", "0");
    assert_refused("--pty: 'yes' is neither true nor false", "--pty=yes");
    assert_refused("--expect: '(' is not a POSIX extended pattern: ", "--expect", "(");
    assert_refused("--until: '24:00'", "--until", "24:00");
    assert_refused("'malloc' is not a series", "--budget", "malloc=1M");
    assert_refused("unexpected 'd'", "a", "b", "c", "d");
}

static void what_was_given_is_known_even_if_it_is_the_default(void **state)
{
    pl_workload stored = { .pty = PL_ON, .seed = 7, .hold_s = 30, .timeout_s = 1, .send = "old" };
    stored.parameters = (pl_strings){ (char *[]){ "map=a" }, .count = 1 };
    assert_true(read_words(
        WORDS("--timeout=5m", "--hold=0", "--pty=false", "--seed=0", "--param", "map=b")));
    pl_workload_inherit(&session.session.workload, &stored);
    assert_near(workload->timeout_s, 300, 0);
    assert_near(workload->hold_s, 0, 0);
    assert_true(workload->pty == PL_OFF && workload->seed == 0);
    assert_string_equal(workload->send, "old");
    assert_string_equal(PL_LAST(workload->parameters), "map=b");

    assert_true(read_words(WORDS("./game")));
    pl_workload_inherit(&session.session.workload, &stored);
    assert_near(workload->timeout_s, 1, 0);
    assert_near(workload->hold_s, 30, 0);
    assert_true(workload->pty == PL_ON && workload->seed == 7);
}

static void the_line_that_repeats_a_run_has_no_secret(void **state)
{
    assert_true(read_words(WORDS("--alert-url", "http://h/s3", "--send", "load {}",
                                 "--listen-token=s3", "--", "game", "--alert-url", "x")));
    assert_string_equal(repeat_line, "plateau run --send 'load {}' -- game --alert-url x");
}

static void a_secret_leaves_the_environment_and_stays_out_of_errors(void **state)
{
    setenv("HOOK", " http://h/s3\n", 1);
    for (int reading = 0; reading < 2; reading++) {
        assert_true(read_words(WORDS("--alert-slack", "env:HOOK")));
        assert_string_equal(session.alerts.addresses[RECEIVER_SLACK].items[0], "http://h/s3");
        assert_int_equal(uv_os_getenv("HOOK", (char[64]){ 0 }, &(size_t){ 64 }), UV_ENOENT);
    }
    assert_false(read_words(WORDS("--alert-url", "ftp://h/s3")));
    assert_string_equal(err.message,
                        "--alert-url: the value is not a URL that starts with http:// or https://");
}

static bool may_listen_without_token(char *address)
{
    assert_true(read_words(WORDS("--listen", address)));
    return web_settings_check(&process.service.web, &err);
}

static void only_loopback_is_served_without_a_token(void **state)
{
    assert_true(may_listen_without_token("9464"));
    assert_int_equal(process.service.web.port, 9464);
    assert_true(may_listen_without_token("127.8.0.1:1"));
    assert_true(may_listen_without_token("[0:0::1]:1"));
    assert_false(may_listen_without_token("0.0.0.0:1"));
    assert_false(may_listen_without_token("[::]:1"));
    assert_false(may_listen_without_token("[127::1]:1"));
    assert_refused("is not a port", "--listen", "127.example.org:1");
    assert_refused("is not a port", "--listen", "65536");
}

static void days_may_wrap_around_the_week(void **state)
{
    assert_true(read_words(WORDS("--days", "Fri-mon, wednesday")));
    assert_int_equal(session.job.days, 1 << 5 | 1 << 6 | 1 << 0 | 1 << 1 | 1 << 3);
    assert_refused("not a list of days", "--days", "mo");
}

static const char two_sessions[] =
    "{\"hold\": \"2s\", \"each\": [\"a\"], \"send\": \"go\", \"budget\": {\"heap/malloc\": 1},"
    " \"sessions\": [{\"name\": \"one\", \"command\": \"./game --fast\", \"send\": null,"
    "                \"budget\": {\"heap/mmap\": 2}, \"scenario\": \"night.lua\"},"
    "               {\"name\": \"two\", \"command\": [\"./game\"], \"hold\": 3}]}";

static void a_session_adds_to_or_replaces_the_keys_at_the_top(void **state)
{
    unit_write_file("etc/c.json", two_sessions);
    assert_true(read_words(WORDS("--config", "etc/c.json", "--name", "one")));
    assert_near(workload->hold_s, 2, 0);
    assert_null(workload->send);
    assert_int_equal(session.session.criteria.budgets.count, 2);
    assert_string_equal(workload->command.items[workload->command.count - 2] + 1,
                        "c"); /* a shell's */
    assert_string_equal(PL_LAST(workload->command), "./game --fast");
    assert_contains(workload->script_path, "/etc/night.lua");
    assert_contains(workload->script_path, workload->directory);
    assert_refused("choose one of its sessions with --name: one, two", "--config", "etc/c.json");
}

static void flags_win_over_the_file(void **state)
{
    unit_write_file("c.json", two_sessions);
    assert_true(read_words(WORDS("--each", "b", "--budget", "heap/mmap=5", "--config", "c.json",
                                 "--name=two", "--", "./other")));
    assert_near(workload->hold_s, 3, 0);
    assert_int_equal(workload->levels.count, 1);
    assert_string_equal(workload->levels.items[0], "b");
    assert_int_equal(session.session.criteria.budgets.count, 2);
    assert_int_equal(workload->command.count, 0);
}

static uint64_t fingerprint_of(const char *text)
{
    unit_write_file("c.json", text);
    config_file *file = config_file_open("c.json", &err);
    assert_non_null(file);
    uint64_t fingerprint = config_file_fingerprint(file, 0);
    config_file_close(file);
    return fingerprint;
}

static void only_what_a_run_is_made_of_changes_its_fingerprint(void **state)
{
    uint64_t plain = fingerprint_of("{\"sessions\": [{\"name\": \"a\", \"hold\": 1}]}");
    assert_true(plain ==
                fingerprint_of("{\"alert-command\": \"true\", \"hold\": 9, \"sessions\":"
                               " [{\"hold\": 1, \"name\": \"a\", \"report\": \"r.md\"}]}"));
    assert_true(plain != fingerprint_of("{\"sessions\": [{\"name\": \"a\", \"hold\": 2}]}"));
    assert_true(plain !=
                fingerprint_of("{\"pty\": true, \"sessions\": [{\"name\": \"a\", \"hold\": 1}]}"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_follows_its_option_or_an_equals_sign),
        cmocka_unit_test(the_command_keeps_its_own_options),
        cmocka_unit_test(a_mistake_is_named),
        cmocka_unit_test(what_was_given_is_known_even_if_it_is_the_default),
        cmocka_unit_test(the_line_that_repeats_a_run_has_no_secret),
        cmocka_unit_test(a_secret_leaves_the_environment_and_stays_out_of_errors),
        cmocka_unit_test(only_loopback_is_served_without_a_token),
        cmocka_unit_test(days_may_wrap_around_the_week),
        unit_test_in_scratch(a_session_adds_to_or_replaces_the_keys_at_the_top),
        unit_test_in_scratch(flags_win_over_the_file),
        unit_test_in_scratch(only_what_a_run_is_made_of_changes_its_fingerprint),
    };
    return cmocka_run_group_tests(tests, NULL, forget);
}
