#include "tests/unit/scenarios/play.h"
#include "tests/unit/unit.h"

#include <string.h>
#include <unistd.h>

static void assert_ends(const char *source, pl_end end, const char *detail)
{
    play_result r =
        play((play_setup){ .source = source, .timeout_s = end == PL_END_HUNG ? 0.2 : 0 });
    assert_contains(r.detail, detail);
    assert_int_equal(r.end, end);
}

static void flags_rotate_the_levels(void **state)
{
    pl_strings levels = { (char *[]){ "town", "100%1" }, .count = 2 };
    play_result r = play((play_setup){
        .flags = { .ready = "^up", .send = "map {}", .expect = "^done", .levels = levels },
        .greeting = "up\n",
        .reply = "done %s",
        .cycles = 3 });
    assert_string_equal(r.notes, "launch\n"
                                 "cycle 1\nlevel town\nsend map town\n"
                                 "cycle 2\nlevel 100%1\nsend map 100%1\n"
                                 "cycle 3\nlevel town\nsend map town\n");
    assert_int_equal(r.end, PL_END_COMPLETED);
}

static void hold_comes_after_the_expected_line(void **state)
{
    play_result r = play(
        (play_setup){ .flags = { .send = "go", .expect = "go", .hold_s = 0.01 }, .reply = "%s" });
    assert_string_equal(r.journal, "1 send go\n1 expect go\n1 sleep 0.01s\n");
}

static void without_cycle_flags_the_target_runs_by_itself(void **state)
{
    assert_string_equal(play((play_setup){ .flags.hold_s = 1 }).notes, "launch\n");
}

static void earlier_output_is_no_answer_to_the_flags(void **state)
{
    play_result r = play((play_setup){ .flags = { .ready = "up", .send = "go", .expect = "done" },
                                       .greeting = "up\ndone\n",
                                       .timeout_s = 0.2 });
    assert_int_equal(r.end, PL_END_HUNG);
}

static void a_fail_pattern_beats_the_expected_line(void **state)
{
    play_result r = play((play_setup){ .flags = { .send = "x", .expect = "DONE", .fail = "Can't" },
                                       .reply = "Can't find map\nDONE\n" });
    assert_int_equal(r.end, PL_END_ERROR);
    assert_contains(r.detail, "Can't find map");
}

static void a_fail_pattern_ends_a_sleep(void **state)
{
    play_result r = play((play_setup){
        .source = "target.fail_on('oops') function cycle() target.send('oops') sleep('1h') end",
        .reply = "%s" });
    assert_contains(r.detail, "fail pattern: oops");
}

static void expect_returns_captures_and_consumes(void **state)
{
    assert_plays(.source = "function setup()\n"
                           "  local n, kind, none = target.expect('^([0-9]+) (cats|dogs)(!)?')\n"
                           "  assert(n == '12' and kind == 'cats' and none == '')\n"
                           "  assert(target.try_expect('birds', 0) == nil)\n"
                           "  assert(target.expect('s$') == '3 dogs')\n"
                           "  assert(target.try_expect('dogs|noise', 0) == nil)\n"
                           "end",
                 .greeting = "noise\n12 cats\n3 dogs\n");
}

static void measuring_reaches_the_host_in_order(void **state)
{
    play_result r = play((play_setup){
        .source =
            "function cycle() level('a') phase('load') snapshot('s') mark('m') gauge('n', '7')\n"
            "  gauge('used', 9, { unit = 'bytes', decides = true }) target.signal('SIGKILL') "
            "idle(0)\n"
            "end function teardown() target.send('quit') end" });
    assert_string_equal(r.notes, "launch\ncycle 1\nlevel a\nphase load\nsnapshot s\ntaken\nmark m\n"
                                 "gauge n 7 count\ngauge used 9 bytes decides\nsignal 9\n"
                                 "level idle\nsend quit\n");
}

static void errors_name_the_scripts_line(void **state)
{
    static const char *const cases[][2] = {
        { "\nlocal x = = 1", "test.lua:2: unexpected symbol" },
        { "function cycle()\nnosuch()\nend", "test.lua:2: attempt to call a nil value" },
        { "\n\ntarget.send(nil)", "test.lua:3: the line to send must be a string, not nil" },
        { "\ntarget.expect('(')", "test.lua:2: bad pattern '('" },
        { "\nsleep('soon')", "test.lua:2: " },
        { "\nsleep(-1)", "test.lua:2: a duration is" },
        { "\nerror({})", "test.lua:2: error raised with a table value" },
        { "\nerror('at 10:30: late', 0)", "test.lua:2: at 10:30: late" },
        { "\ngauge('n', 'many')", "test.lua:2: the gauge n needs a number, not 'many'" },
        { "\ngauge('n', 1, { units = 'bytes' })", "test.lua:2: gauge has no option 'units'" },
        { "\ngauge('n', 1, { unit = 'kg' })", "test.lua:2: a gauge's unit is" },
        { "\ntarget.signal('NOPE')", "test.lua:2: there is no signal 'NOPE'" },
        { "\nos.exit(0)", "test.lua:2: os.exit would end plateau" },
        { "\ncoroutine.yield()", "test.lua:2: attempt to yield" },
        { "\nprivate_path('../x')", "test.lua:2: '../x' is not inside" },
        { "\nparam('size')", "test.lua:2: the script needs --param size=VALUE" },
        { "\nlocal s = ('x'):rep(1 << 29)", "test.lua:2: the script uses more than 256" },
        { "function teardown()\nerror('late')\nend", "test.lua:2: late" },
        { "local function cycle() end", "test.lua: cycle is never called" },
        { "function Cycle() end -- Cycle", "test.lua: Cycle is never called" },
        { "local M = {} function M.on_cycle() end", "test.lua: M.on_cycle is never called" },
        { "function cycle() end function tear_down() end", "test.lua: tear_down is never called" },
        { "-- later\n", "test.lua is empty" },
        { "\ntarget:send('a')", "test.lua:2: this call takes a dot" },
        { "\nfor i = 1, 65 do gauge(i, 1) end", "test.lua:2: a script can have 64 gauges" },
        { "cycle = 5", "test.lua: cycle must be a function" },
        { "#!/usr/bin/env plateau\r\n\r\nerror('x')\r\n", "test.lua:3: x" },
    };
    for (size_t i = 0; i < PL_COUNT(cases); i++) {
        play_result r = play((play_setup){ .source = cases[i][0] });
        r.detail[strlen(cases[i][1])] = 0;
        assert_string_equal(r.detail, cases[i][1]);
        assert_int_equal(r.end, PL_END_ERROR);
    }
}

static void a_silent_target_is_hung_unless_the_script_copes(void **state)
{
    assert_ends("\ntarget.expect('%d+')", PL_END_HUNG, "test.lua:2: no line");
    assert_ends("assert(pcall(target.expect, 'x'))", PL_END_HUNG, "matched 'x' within 200 ms");
    assert_ends("pcall(target.expect, 'x', 0) error('mine')", PL_END_ERROR, "mine");
    assert_ends("function cycle() stop('enough') end", PL_END_STOPPED, "enough");
}

static void endless_loops_are_stopped(void **state)
{
    static const char *const loops[] = {
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
        "table.sort({ 1, 2 }, function() ::a:: pcall(function() repeat until nil end) goto a end)",
        "table.sort({ 1, 2 }, function() coroutine.wrap(function() repeat until false end)() end)",
        "xpcall(error, function() while true do end end)",
        "local function again() return again() end again()",
        "while true do sleep('1ms') end",
        "while true do pcall(sleep, '1ms') end",
        "while true do target.send('more') end",
        "while true do pcall(function() target.send('more') sleep('1ms') end) end",
    };
    for (size_t i = 0; i < PL_COUNT(loops); i++) {
        play_result r = play((play_setup){ .source = loops[i], .timeout_s = 0.05 });
        assert_int_equal(r.end, PL_END_ERROR);
        assert_contains(r.detail, "test.lua:1: ");
        assert_contains(r.detail, "loop forever");
    }
}

static void the_loop_turns_while_a_script_computes(void **state)
{
    play_result r =
        play((play_setup){ .source = "local t = os.clock() while os.clock() < t + 0.2 do end" });
    assert_int_equal(r.end, PL_END_COMPLETED);
    assert_true(r.loop_turns > 15);
}

static void a_helper_may_have_the_name_of_a_hook(void **state)
{
    assert_plays(.source = "local function setup() end setup() -- function cycle()");
}

static void a_long_sleep_is_no_hang(void **state)
{
    assert_plays(.source = "function cycle() sleep('600ms') sleep(0) end", .timeout_s = 0.5);
}

static void the_scripts_own_coroutines_can_wait_and_compute(void **state)
{
    assert_plays(.source = "local next_line = coroutine.wrap(function()\n"
                           "  for i = 1, 3 do\n"
                           "    local t = os.clock() repeat until os.clock() > t + 0.02\n"
                           "    target.send(i) coroutine.yield(target.expect('.'))\n"
                           "  end end)\n"
                           "assert(next_line() .. next_line() .. next_line() == '123')",
                 .reply = "%s");
}

static void the_seed_fixes_the_actions(void **state)
{
    const char *source = "math.randomseed(os.time()) function cycle()\n"
                         "  for name in pairs { d = 1, b = 1, c = 1, a = 1 } do\n"
                         "    target.send(name .. math.random(1000000)) end end";
    play_result first = play((play_setup){ .source = source, .seed = 7 });
    assert_string_equal(first.journal, play((play_setup){ .source = source, .seed = 7 }).journal);
    assert_string_not_equal(first.journal,
                            play((play_setup){ .source = source, .seed = 8 }).journal);
    const char *at = first.journal;
    for (char name[] = "send a"; name[5] <= 'd'; name[5]++)
        assert_non_null(at = strstr(at, name));
}

static void parameters_take_the_type_of_their_default(void **state)
{
    assert_plays(.source = "assert(param('n', 1) == 25 and param('other', 'x') == 'x')",
                 .parameter = "n=25");
    assert_plays(.source = "assert(param('on', true) == false)", .parameter = "on=no");
    assert_plays(.source = "assert(param('maps', {})[2] == 'b c')", .parameter = "maps=a, b c ,");
    assert_contains(play((play_setup){ .source = "param('n', 1)", .parameter = "n=x" }).detail,
                    "a number");
    assert_contains(
        play((play_setup){ .source = "param('size', 1)", .parameter = "sise=2" }).detail,
        "no parameter 'sise'");
}

static void the_command_line_replaces_the_scripts_program(void **state)
{
    const char *source = "sleep(0) target.launch { 'server', '-p', 80, env = { A = 'b c' } }";
    assert_string_equal(play((play_setup){ .source = source }).notes,
                        "launch game -p 80 [A=b c]\n");
    assert_string_equal(play((play_setup){ .source = source, .without_command = true }).notes,
                        "launch server -p 80 [A=b c]\n");
    assert_contains(play((play_setup){ .source = "x = 1", .without_command = true }).detail,
                    "there is no target");
    source = "target.launch { 'x', role = 'a' } target.launch { 'x', 2 } target.launch { 'y' } "
             "helper { 'x' }";
    assert_string_equal(play((play_setup){ .source = source }).notes,
                        "launch game as a\nlaunch game 2\nlaunch y\nhelper x [PLATEAU_PID=4242]\n");
}

static void the_private_directory_goes_with_the_run(void **state)
{
    play_result r = play((play_setup){ .source = "local path = private_file('a/b/c.cfg', 'text')\n"
                                                 "assert(io.open(path):read('a') == 'text')\n"
                                                 "target.launch { 'x', path, free_port() }\n"
                                                 "error('@' .. private_path(), 0)" });
    assert_string_equal(r.journal, "0 launch game {directory}/a/b/c.cfg {port}\n");
    assert_contains(r.detail, "/plateau-");
    assert_int_equal(access(strchr(r.detail, '@') + 1, F_OK), -1);
}

static void the_journal_is_printable_and_short(void **state)
{
    play_result r = play((play_setup){ .source = "target.write('\\xff\\0\\27[2J\\r\\n')\n"
                                                 "target.write(('x'):rep(9999) .. 'a')" });
    assert_contains(r.journal, "0 write \\xff\\x00\\x1b[2J\\r\\n\n");
    assert_contains(r.journal, "x... (10000 bytes, ");
    assert_true(strlen(r.journal) < 400);
}

static void json_goes_both_ways(void **state)
{
    assert_plays(
            .source =
                "local text = '{\"a\":[1,2.5,null,true],\"b\":{},\"c\":[],\"d\":\"\\\\u0000é\"}'\n"
                "local value = json.decode(text)\n"
                "assert(value.a[3] == json.null and math.type(value.a[1]) == 'integer')\n"
                "assert(json.encode(value) == text and json.encode(json.array()) == '[]')\n"
                "local ring = {} ring.ring = ring\n"
                "for _, bad in ipairs { ring, { 1, x = 2 }, { [2] = 1 }, 0/0, '\\xff', print } do\n"
                "  assert(select(2, pcall(json.encode, bad)):find('JSON cannot hold')) end\n"
                "assert(not pcall(json.decode, '{'))");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_rotate_the_levels),
        cmocka_unit_test(hold_comes_after_the_expected_line),
        cmocka_unit_test(without_cycle_flags_the_target_runs_by_itself),
        cmocka_unit_test(earlier_output_is_no_answer_to_the_flags),
        cmocka_unit_test(a_fail_pattern_beats_the_expected_line),
        cmocka_unit_test(a_fail_pattern_ends_a_sleep),
        cmocka_unit_test(expect_returns_captures_and_consumes),
        cmocka_unit_test(measuring_reaches_the_host_in_order),
        cmocka_unit_test(errors_name_the_scripts_line),
        cmocka_unit_test(a_silent_target_is_hung_unless_the_script_copes),
        cmocka_unit_test(endless_loops_are_stopped),
        cmocka_unit_test(the_loop_turns_while_a_script_computes),
        cmocka_unit_test(a_helper_may_have_the_name_of_a_hook),
        cmocka_unit_test(a_long_sleep_is_no_hang),
        cmocka_unit_test(the_scripts_own_coroutines_can_wait_and_compute),
        cmocka_unit_test(the_seed_fixes_the_actions),
        cmocka_unit_test(parameters_take_the_type_of_their_default),
        cmocka_unit_test(the_command_line_replaces_the_scripts_program),
        cmocka_unit_test(the_private_directory_goes_with_the_run),
        cmocka_unit_test(the_journal_is_printable_and_short),
        cmocka_unit_test(json_goes_both_ways),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
