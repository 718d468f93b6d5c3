"""Scripts and the driving flags against real processes."""

import signal
import sys

import pytest

from tests.support.harness import is_running, wait_until

JSON = ("--format", "json", "--probe", "off")


def python(code):
    return sys.executable, "-S", "-c", f"import os, sys, time\n{code}"


def script(plateau, source):
    (plateau.folder / "test.lua").write_text(source)
    return "run", "--scenario", "test.lua", *JSON


def ending(result):
    run = result.json["run"]
    return run["end"], run["cycles"]


def journal(plateau, run):
    return plateau.query("SELECT cycle, kind, detail FROM journal WHERE run_id = ? ORDER BY n", run)


def test_a_script_error_names_its_line_stops_the_target_and_keeps_the_readings(plateau):
    result = plateau(*script(plateau, """function cycle(n)
        private_file("x", "") mark("pid " .. target.pid()) print("out of the report's way")
        if n == 4 then nosuch() end
    end"""), "--", "sleep", "1000")
    assert (result.status, ending(result)) == (2, ("error", 3))
    assert "test.lua:3:" in result.err
    assert result.series("process/private")["samples"] >= 3
    [(mark,)] = plateau.query("SELECT DISTINCT text FROM events WHERE kind = 'mark'")
    assert not is_running(int(mark.split()[1]))


def test_a_script_that_is_stuck_in_luas_library_is_ended(plateau):
    (plateau.folder / "test.lua").write_text(
        'function cycle() string.find(("a"):rep(3000), ".-.-.-.-.-b") end')
    result = plateau("run", "--scenario", "test.lua", "--timeout", "100ms", "--", "cat")
    assert result.status == 2 and "outlasted --timeout" in result.err


@pytest.mark.parametrize("contents, words", [
    (b"function cycle(\n", ["test.lua:2:"]),
    ("error('früh')".encode("utf-16"), ["test.lua:1: früh"]),
    (b"\xef\xbb\xbferror('early')", ["test.lua:1: early"]),
    (None, ["test.lua", "No such file"]),
])
def test_a_script_that_cannot_start_is_refused(plateau, contents, words):
    if contents:
        (plateau.folder / "test.lua").write_bytes(contents)
    plateau("run", "--scenario", "test.lua", "--", "cat").assert_refused(*words)
    assert not plateau.query("SELECT id FROM runs")


def test_an_endless_loop_exits_2_and_sampling_goes_on_meanwhile(plateau):
    source = "function cycle() pcall(function() repeat until false end) end"
    result = plateau(*script(plateau, source), "--timeout", "1s", "--interval", "20ms", "--", "cat")
    assert (result.status, ending(result)) == (2, ("error", 0))
    assert "test.lua:1:" in result.err
    assert result.series("process/private")["samples"] > 3


@pytest.mark.parametrize("words", [
    ("--send", "go", "--expect", "done"),
    ("--send", "x" * 50000),
    ("--cycle", "sleep 1000"),
    ("--ready", "up"),
], ids=["no answer", "input unread", "command", "never ready"])
def test_a_step_that_never_ends_exits_3(plateau, words):
    result = plateau("run", *JSON, *words, "--timeout", "300ms", "--", "sleep", "1000")
    assert (result.status, ending(result)[0]) == (3, "hung")


def test_sampling_goes_on_in_a_sleep_and_ctrl_c_runs_teardown(plateau):
    run = plateau.start(*script(plateau, """
        function cycle() sleep("1h") end
        function teardown() target.send("bye") shell("echo $A > bye", { env = {
          A = target.expect("bye") } }) end"""), "--interval", "20ms", "--", "cat")
    wait_until(lambda: plateau.query("SELECT 1 FROM samples WHERE n > 5 AND cycle = 1"))
    run.send_signal(signal.SIGINT)
    assert ending(plateau.finish(run)) == ("stopped", 0)
    assert (plateau.folder / "bye").read_text() == "bye\n"


def test_levels_and_captures_reach_a_shell_as_values(plateau):
    odd = "a b'; touch ran; $(touch ran) `touch ran` \"*"
    plateau("run", *JSON, "--cycles", 1, "--each", odd, "--cycle",
            'printf "%s\\n" "$PLATEAU_LEVEL" $PLATEAU_CYCLE > seen; kill -0 $PLATEAU_PID',
            "--", "cat")
    assert (plateau.folder / "seen").read_text() == f"{odd}\n1\n"
    result = plateau(*script(plateau, """function cycle()
        target.send(param("odd"))
        local text = target.expect("^(a.*)")
        assert(shell { "printf", "%s", text } == text)
        assert(shell('printf %s "$TEXT"', { env = { TEXT = text } }) == text)
    end"""), "--param", f"odd={odd}", "--cycles", 1, "--", "cat")
    assert ending(result) == ("completed", 1)
    assert not (plateau.folder / "ran").exists()


def test_shell_commands_report_their_failure_and_never_get_the_probe(plateau):
    result = plateau(*script(plateau, """function cycle()
        assert(shell("echo $LD_PRELOAD") == "")
        local status, output, errors = try_shell("echo a; echo b >/dev/stderr; exit 7")
        assert(status == 7 and output == "a" and errors == "b")
        assert(#shell("head -c 9000000 /dev/zero") == 4 << 20)
        assert(io.popen("echo c"):read("l") == "c" and not os.execute("false"))
        shell("echo no such map >&2; exit 9")
    end"""), "--probe", "counts", "--", "cat")
    assert result.status == 2
    assert "test.lua:7:" in result.err and "status 9: no such map" in result.err


@pytest.mark.parametrize("code, cause", [
    ('shell("kill -SEGV " .. io.open("/proc/self/stat"):read("n"))', "process died of SIGSEGV"),
    ('io.open("/dev/stdout", "w"):write("some words"):flush() sleep(1000)', "standard output"),
])
def test_a_script_that_breaks_its_own_process_is_an_error(plateau, code, cause):
    plateau.env["ASAN_OPTIONS"] += ":handle_segv=0"
    result = plateau(*script(plateau, f"function cycle() {code} end"), "--", "cat")
    assert (result.status, cause in result.json["run"]["end_detail"]) == (2, True)


def test_a_script_sees_every_line_of_a_flood(plateau):
    words = script(plateau, 'target.fail_on("^error") function cycle() sleep(1000) end')
    flood = "yes the quick brown fox | head -n 2000000; echo error; exec cat"
    result = plateau(*words, "--", "sh", "-c", flood)
    assert "matches a fail pattern" in result.json["run"]["end_detail"]


def test_a_background_job_that_is_stopped_is_an_error(plateau):
    result = plateau("run", *JSON, "--cycles", 3, "--cycle", "sleep 1000 &", "--", "cat")
    assert (result.status, "helper{" in result.err) == (2, True)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_command_outlives_plateau(plateau, how):
    pid_file = plateau.folder / "pid"
    run = plateau.start("run", *JSON, "--cycle", "sleep 1000 & echo $! > pid; wait", "--", "cat")
    pid = int(wait_until(lambda: pid_file.exists() and pid_file.read_text()))
    run.send_signal(how)
    plateau.finish(run)
    wait_until(lambda: not is_running(pid))


def test_echo_on_a_terminal_is_no_answer(plateau):
    words = "run", *JSON, "--pty", "--send", "say DONE", "--expect", "DONE", "--cycles", 5
    assert plateau(*words, "--timeout", "500ms", "--", "sleep", "1000").status == 3
    colourful = python("while True: input('> '); print('\\033[32mDONE\\033[0m')")
    assert ending(plateau(*words, "--", *colourful)) == ("completed", 5)


def test_a_prompt_without_a_line_end_paces_the_cycles(plateau):
    result = plateau("run", *JSON, "--ready", "^game> ", "--send", "go", "--expect", "^game> $",
                     "--cycles", 50, "--", *python("while True: input('game> ')"))
    assert ending(result) == ("completed", 50)


def test_a_flood_hides_neither_the_answer_nor_a_failure(plateau):
    flood = python("""
for n, line in enumerate(sys.stdin):
    noise = b'frame drawn\\n' * 300000
    os.write(1, noise + (b'oops\\n' if n == 2 else b'DONE\\n') + noise)
    open('flooded', 'w').close()""")
    result = plateau("run", *JSON, "--send", "go", "--expect", "^DONE", "--fail", "^oops",
                     "--cycle", "until rm flooded; do sleep 0.02; done", "--", *flood)
    assert (result.status, ending(result)) == (2, ("error", 2))
    assert "oops" in result.err


def test_a_script_launches_its_own_target(plateau):
    words = script(plateau, """
        private_file("etc/motd", "hello")
        target.launch { "sh", "-c", 'echo "$(cat etc/motd) $WHO"; test -t 0 && exec cat',
                        env = { WHO = param("who") }, directory = private_path(), pty = true }
        function setup() target.expect("^hello you$") end
        function cycle(n) gauge("n", n) if n == 3 then stop("enough") end end""")
    result = plateau(*words, "--param", "who=you")
    assert ending(result) == ("stopped", 2)
    assert result.series("gauge/n")["last"] >= 2


def test_a_watched_process_can_be_driven_but_has_no_console(plateau):
    pid = plateau.spawn("sleep", "1000").pid
    script(plateau, f"""function cycle(n)
        assert(shell("echo $PLATEAU_PID") == "{pid}") if n == 3 then target.expect("x") end end""")
    result = plateau("watch", "--scenario", "test.lua", "--format", "json", pid)
    assert (result.status, ending(result)) == (2, ("error", 2))
    assert "not ours" in result.err and is_running(pid)


RANDOM_WALK = """
target.launch { "tee", "-a", "heard", private_path("copy") }
local moves = { north = 1, south = 2, east = 3, west = 4 }
function cycle(n)
  for move in pairs(moves) do
    target.send(param("verb", "walk") .. " " .. move .. " " .. math.random(1000))
    target.expect(move)
  end
end
function teardown() mark("over") end
"""


def test_a_replay_sends_the_same_actions_without_the_script(plateau):
    plateau(*script(plateau, RANDOM_WALK), "--param", "verb=run", "--cycles", 20)
    heard = plateau.folder / "heard"
    original = heard.read_text()
    assert original.count("run ") == 80
    heard.unlink()
    (plateau.folder / "test.lua").unlink()
    replay = plateau("run", "--replay", 1, *JSON)
    assert ending(replay) == ("completed", 20)
    assert heard.read_text() == original
    assert journal(plateau, 2) == journal(plateau, 1)
    assert "departs" not in replay.out
    assert "departs" not in plateau("run", "--replay", 1, "--cycles", 3, *JSON).out
    assert "In cycle 1 the replay departs" in plateau("run", "--replay", 1, "--seed", 5, *JSON).out


def test_a_replay_of_flags_drives_a_rebuilt_program_through_the_fatal_cycle(plateau):
    crashing = "sh", "-c", "read a; echo $a; read a; echo $a; read a; kill -SEGV $$"
    first = plateau("run", *JSON, "--send", "load {}", "--expect", "load", "--each", "a,b",
                    "--", *crashing)
    assert ending(first) == ending(plateau("run", "--replay", 1, *JSON)) == ("crashed", 2)
    assert ending(plateau("run", "--replay", 1, *JSON, "--", "cat")) == ("completed", 3)
    assert journal(plateau, 3) == journal(plateau, 1)
    plateau("run", "--replay", 9).assert_refused("no run '9'")


def test_a_replay_keeps_its_name_and_takes_an_option_that_equals_the_default(plateau):
    plateau("run", "--name", "arena", "--cycles", 2, "--send", "go", "--expect", "go",
            "--timeout", "4m", "--hold", "10ms", "--", "cat")
    again = plateau("run", "--replay", 1, "--timeout", "5m", "--hold", 0, *JSON)
    assert (again.json["run"]["name"], ending(again)) == ("arena", ("completed", 2))
    assert plateau.query("SELECT timeout_s, hold_s FROM drives ORDER BY run_id") == [
        (240, 0.01), (300, 0)]


def test_the_journal_keeps_the_first_and_the_latest_actions(plateau):
    plateau(*script(plateau, "function cycle() for i = 1, 20000 do target.write(i) end end"),
            "--cycles", 1, "--", "sh", "-c", "cat >/dev/null")
    rows = plateau.query("SELECT n, detail FROM journal ORDER BY n")
    assert rows == [(n, str(n)) for n in [*range(1, 5001), *range(19001, 20001)]]


def test_a_dry_run_shows_the_conversation_and_stores_nothing(plateau):
    (plateau.folder / "test.lua").write_text(
        "function cycle(n) target.send('ping ' .. n) target.expect('pong') end")
    result = plateau("run", "--dry-run", "--scenario", "test.lua", "--",
                     "sed", "-u", "s/ping/pong/")
    assert result.status == 0
    assert "ping 2" in result.out + result.err and "pong 2" in result.out + result.err
    assert not plateau.db.exists()
