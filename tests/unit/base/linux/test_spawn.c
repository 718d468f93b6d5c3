/* Child processes, on a loop that must be empty afterwards. */
#include <string.h>

#include "store/base/os/spawn.h"
#include "store/base/os/system.h"
#include "tests/unit/unit.h"

typedef struct {
    child_process *child;
    char output[2][64];
    process_exit how;
    bool others_remained;
    int status;
} outcome;

static uv_loop_t loop;
static pl_error err;

static void on_output(void *context, int stream, const char *bytes, size_t size)
{
    strncat(((outcome *)context)->output[stream - 1], bytes, size);
}

static void on_exited(void *context, int pid, const process_exit *how, bool others_remain)
{
    outcome *result = context;
    if (pid != child_pid(result->child))
        return;
    result->how = *how;
    result->others_remained = others_remain;
    child_stop(result->child, STOP_BY_FORCE);
}

static void on_gone(void *context, int status)
{
    ((outcome *)context)->status = status;
}

static outcome run(child_options options)
{
    outcome result = { .status = -1 };
    pl_strings environment = os_environment();
    os_environment_set(&environment, "WORD=first");
    os_environment_set(&environment, "WORD=a b");
    uv_loop_init(&loop);
    options.loop = &loop;
    options.environment = &environment;
    options.context = &result;
    options.output = on_output;
    options.exited = options.command ? on_exited : NULL;
    options.gone = on_gone;
    result.child = child_start(&options, &err);
    pl_strings_clear(&environment);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&loop), 0);
    return result;
}

static outcome run_program(char *line)
{
    return run((child_options){ .command = &(pl_strings){ (char *[]){ "sh", "-c", line }, 3, 3 } });
}

static void a_shell_line_gets_its_input_and_environment(void **state)
{
    outcome result = run(
        (child_options){ .shell_line = "cat; echo \"$WORD\" >/dev/stderr; exit 3", .input = "x" });
    assert_string_equal(result.output[0], "x");
    assert_string_equal(result.output[1], "a b\n");
    assert_int_equal(result.status, 3);
}

static void what_a_shell_line_leaves_running_is_stopped(void **state)
{
    outcome result = run((child_options){ .shell_line = "setsid sleep 1000 & echo $!" });
    assert_int_equal(result.status, 0);
    assert_int_equal(uv_kill((int)strtol(result.output[0], NULL, 10), 0), UV_ESRCH);
}

static void an_exit_is_told_from_a_crash_and_a_kill(void **state)
{
    outcome result = run_program("sleep 1000 & exit 130");
    assert_true(result.how.kind == EXIT_NORMAL && result.others_remained);
    assert_int_equal(result.how.status, 130);
    assert_int_equal(run_program("kill -KILL $$").how.kind, EXIT_KILLED);
    assert_string_equal(run_program("kill -TERM $$").how.cause, "SIGTERM");
    result = run_program("exit 139"); /* as a wrapper script passes it on */
    assert_true(result.how.kind == EXIT_CRASH && !result.others_remained);
    assert_string_equal(result.how.cause, "SIGSEGV");
}

static void a_missing_program_fails_at_once(void **state)
{
    pl_strings command = { (char *[]){ "/no/such" }, .count = 1 };
    assert_null(run((child_options){ .command = &command }).child);
    assert_contains(err.message, "cannot run /no/such: No such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shell_line_gets_its_input_and_environment),
        cmocka_unit_test(what_a_shell_line_leaves_running_is_stopped),
        cmocka_unit_test(an_exit_is_told_from_a_crash_and_a_kill),
        cmocka_unit_test(a_missing_program_fails_at_once),
    };
    os_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
