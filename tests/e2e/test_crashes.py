"""Every crash in the tree is noticed, and a target that did no work is no valid test."""

import os
import re
import signal
import subprocess
import sys

import pytest

from tests.support.harness import SANITIZED, target, wait_until
from tests.support.puppet import PUPPET, driven, start_outside, wait_for_samples

KERNEL = tuple(map(int, os.uname().release.split(".")[:2]))
needs_exit_status = pytest.mark.skipif(KERNEL < (6, 15), reason="the kernel does not tell it")


def crashes(result):
    return [event["text"] for event in result.json["events"] if event["kind"] == "crash"]


@needs_exit_status
@pytest.mark.parametrize("options, status", [([], 3), (["--allow-crashes"], 0)])
def test_a_worker_that_its_master_replaces(plateau, options, status):
    result = plateau(*driven("respawn {}", "--each", "20", "--cycles", 219, "--probe", "off",
                             *options))
    assert (result.status, result.json["run"]["cycles"]) == (status, 219)
    assert len(crashes(result)) == 10
    assert "(puppet) died of SIGSEGV" in crashes(result)[0] and "level 20" in crashes(result)[0]
    assert "and 9 more crashed" in result.json["run"]["end_detail"]
    assert [alert["kind"] for alert in result.json["alerts"]] == ["target"] * 2
    assert "Crashes" in plateau("report").out
    assert ("process failed" in plateau("report", "--since", "1h").out) == (status == 3)


def stacks(result):
    return [event["stack"] for event in result.json["events"] if event["kind"] == "crash"]


@pytest.mark.parametrize("at_start", [[], ["handler"]])
def test_the_probe_tells_of_a_brief_child_and_its_stack(plateau, at_start):
    result = plateau(*driven("brief 3", "--cycles", 5, at_start=at_start))
    assert (result.status, result.json["run"]["cycles"]) == (3, 5)
    assert crashes(result)[0].endswith("(puppet) died of SIGSEGV in cycle 3.")
    assert re.search(r"^die_of_a_bug at puppet.c:\d+.*\ncrash_in_brief_child", stacks(result)[0],
                     re.MULTILINE)
    assert "die_of_a_bug" in plateau("report").out


def test_a_smashed_stack_dies_of_its_own_signal(plateau):
    result = plateau(*driven("smash", command=("sh", "-c", '"$0"; echo $? > status', PUPPET)))
    assert (plateau.folder / "status").read_text() == f"{128 + signal.SIGABRT}\n"
    assert result.status == 3 and "smash_stack" in stacks(result)[0]


def test_a_program_that_its_wrapper_restarts(plateau):
    wrapper = ("sh", "-c", 'while :; do "$0"; done', PUPPET)
    result = plateau(*driven("parting 5", "--cycles", 12, command=wrapper))
    assert (result.status, len(crashes(result))) == (3, 2)


LAST_WORDS = target("last_words")
sees_handlers = pytest.mark.skipif(os.uname().machine != "x86_64", reason="only on x86-64")


def before_the_puppet(plateau, *command):
    """Returns the result of the run, and the status that the command's wrapper got."""
    wrapper = ("sh", "-c", '"$@"; echo $? > status; exec "$0"', PUPPET, *command)
    result = plateau(*driven("churn 64", "--cycles", 3, command=wrapper))
    return result, int((plateau.folder / "status").read_text())


@sees_handlers
@pytest.mark.parametrize("words, name", [
    ("signal null _exit", "SIGSEGV"), ("signal abort exit", "SIGABRT"),
    ("sysv bus _Exit", "SIGBUS"), ("masked abort quick_exit", "SIGABRT"),
    ("nodefer jump syscall", "SIGSEGV"), ("reset null errx", "SIGSEGV"),
    ("onstack overflow _exit", "SIGSEGV"), ("unblocking null exit", "SIGSEGV")])
def test_a_crash_that_its_handler_turns_into_an_exit(plateau, words, name):
    result, status = before_the_puppet(plateau, LAST_WORDS, *words.split())
    assert (result.status, status, len(crashes(result))) == (3, 7, 1)
    assert f"(last_words) died of {name}" in crashes(result)[0]
    assert "null" not in words or re.match(r"write_to_nowhere .*\nmain ", stacks(result)[0])


@pytest.mark.parametrize("words", [
    "signal term exit", "masked term _exit", "nodefer term _exit", "signal blocked exit",
    "signal recovery exit", "nodefer recovery _exit", "onstack recovery-then-term _exit",
    "nodefer coroutine exit", "signal confined _exit"])
def test_other_exits_of_a_program_with_handlers_are_no_crash(plateau, words):
    result, status = before_the_puppet(plateau, LAST_WORDS, *words.split())
    assert (result.json["valid"], status, crashes(result)) == (True, 7, [])


@sees_handlers
def test_the_target_has_crashed_though_its_handler_exits(plateau):
    result = plateau("run", "--format", "json", "--", LAST_WORDS, "signal", "null", "_exit")
    assert (result.json["run"]["end"], len(crashes(result)), len(result.json["alerts"])) == (
        "crashed", 1, 1)


@pytest.mark.parametrize("code, crashed", [
    ("return *(volatile char *)8;", True), ("free(p); return *p;", True),
    ("for (int i = 0; i < 9; i++) p = malloc(9);", False)])
def test_an_error_that_address_sanitizer_ends_with_an_exit(plateau, code, crashed):
    source = f"#include <stdlib.h>\nint main(void) {{ char *volatile p = malloc(1); {code} }}"
    subprocess.run(["cc", "-fsanitize=address", "-xc", "-o", "faulty", "-"], text=True,
                   input=source, cwd=plateau.folder, check=True)
    result, status = before_the_puppet(plateau, "env", "ASAN_OPTIONS=verify_asan_link_order=0",
                                       "./faulty")
    assert (result.json["valid"], status) == (not crashed, 1)
    assert ["AddressSanitizer" in text for text in crashes(result)] == [True] * crashed


@needs_exit_status
@pytest.mark.parametrize("end, words", [
    ("kill -KILL $$", "died of SIGKILL"), ("kill -XFSZ $$", "died of SIGXFSZ"),
    ("exit 9", "exited with status 9"), ("exit 0", None)])
def test_a_worker_that_fails_without_a_crash_is_mentioned(plateau, end, words):
    worker = f"echo ready; for n in 1 2 3; do read n; echo done; done; read n; {end}"
    wrapper = ("sh", "-c", 'ulimit -c 0; sh -c "$1"; echo done; exec "$0"', PUPPET, worker)
    result = plateau(*driven("churn 64", "--cycles", 8, command=wrapper))
    detail = result.json["run"]["end_detail"]
    assert result.json["valid"] and (words in detail if words else not detail)


def test_a_program_behind_a_pipe(plateau):
    result = plateau(*driven("crash 3", command=("sh", "-c", '"$0" "hold 8" | cat', PUPPET)))
    assert (result.status, result.json["run"]["end"], len(crashes(result))) == (3, "crashed", 1)


def test_a_wrapper_that_passes_the_status_on_is_no_second_crash(plateau):
    wrapper = ("sh", "-c", '"$0"; exit $?', PUPPET)
    result = plateau(*driven("crash 3", "--cycles", 10, "--allow-crashes", command=wrapper))
    assert (result.status, len(crashes(result)), len(result.json["alerts"])) == (3, 1, 1)


@pytest.mark.parametrize("probe", ["off", "stacks"] * 3)
def test_a_crash_just_after_the_last_reply(plateau, probe):
    result = plateau(*driven("parting 20", "--cycles", 20, "--probe", probe))
    assert (result.status, result.json["run"]["end"]) == (3, "crashed")


def test_such_a_crash_ends_the_run_though_the_supervisor_tells_of_it_late(plateau):
    hold_up = "kill -STOP $(cut -d' ' -f4 /proc/$PLATEAU_PID/stat | tee supervisor)"
    run = plateau.start(*driven("parting 2", "--cycles", 2, "--probe", "off", "--cycle", hold_up))
    wait_until(lambda: plateau.query("SELECT 1 FROM events WHERE kind = 'crash'"))
    os.kill(int((plateau.folder / "supervisor").read_text()), signal.SIGCONT)
    result = plateau.finish(run)
    assert (result.json["run"]["end"], len(crashes(result)), len(result.json["alerts"])) == (
        "crashed", 1, 1)


def test_a_crash_in_answer_to_our_signal_is_reported(plateau):
    result = plateau(*driven("churn 64", "--cycles", 100, at_start=["touchy"]))
    assert result.status == 0
    assert "SIGABRT while it was being stopped" in crashes(result)[0]


def watch_until_signal(plateau, number):
    """It is reaped at once, as by a service manager."""
    plateau.spawn("sh", "-c", "sleep 1000 & echo $! > pid; wait")
    path = plateau.folder / "pid"
    pid = int(wait_until(lambda: path.exists() and path.read_text()))
    watch = plateau.start("watch", "--format", "json", "--interval", "5ms", pid)
    wait_for_samples(plateau, 100)
    watch.send_signal(signal.SIGSTOP)
    os.kill(pid, number)
    wait_until(lambda: not os.path.exists(f"/proc/{pid}"))
    watch.send_signal(signal.SIGCONT)
    return plateau.finish(watch)


@needs_exit_status
@pytest.mark.parametrize("number, status", [(signal.SIGSEGV, 3), (signal.SIGTERM, 0)])
def test_a_watched_process(plateau, number, status):
    result = watch_until_signal(plateau, number)
    assert (result.status, len(crashes(result))) == (status, status == 3)
    assert number.name in result.json["run"]["end_detail"]


def test_an_end_that_the_system_does_not_explain(plateau):
    plateau.env["LD_PRELOAD"] = str(target("libold_kernel.so"))
    plateau.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0" * SANITIZED
    watch_until_signal(plateau, signal.SIGSEGV)
    validity = plateau("report").out.splitlines()[2]
    assert "the system does not tell how, so it may have crashed" in validity


@pytest.mark.parametrize("options", [[], ["--pty"]])
def test_input_that_is_never_read(plateau, options):
    result = plateau("run", "--format", "json", "--send", "load", "--cycles", 100, "--timeout",
                     "500ms", *options, "--", "sleep", 1000)
    assert result.status == 3 and "input unread" in result.json["run"]["end_detail"]


def test_cycles_do_not_run_ahead_of_a_slow_reader(plateau):
    slow = "while read -r line; do echo >> lines; sleep 0.03; done"
    plateau("run", "--send", "load", "--cycles", 30, "--probe", "off", "--", "sh", "-c", slow)
    assert len((plateau.folder / "lines").read_text()) >= 29


@pytest.mark.parametrize("relay, options", [
    ("cat", []), ("cat", ["--pty"]), ("tee log | cat", []),
    ('while read -r line; do echo "$line"; done', [])])
def test_input_that_only_a_wrapper_reads(plateau, relay, options):
    result = plateau("run", "--format", "json", "--ready", "^ready", "--send", "hang 1", "--cycles",
                     100, "--timeout", "2s", *options, "--", "sh", "-c", f'{relay} | "$0"', PUPPET)
    assert result.status == 3 and "input unread" in result.json["run"]["end_detail"]


def test_cycles_do_not_run_ahead_of_a_reader_behind_a_wrapper(plateau):
    slow = ("import os, time; print('ready', flush=True)\n"
            "while os.read(0, 3): open('lines', 'a').write('.'); time.sleep(0.03)")
    result = plateau("run", "--format", "json", "--ready", "^ready", "--send", "go", "--cycles", 30,
                     "--", "sh", "-c", 'cat | "$0" -ISc "$1"', sys.executable, slow)
    assert result.json["valid"] and len((plateau.folder / "lines").read_text()) >= 25


@pytest.mark.parametrize("script, valid", [
    ("./missing; echo ready; sleep 1000", False),
    ("echo ready; sleep 1000", True),
    ("echo ready; while :; do ./missing; sleep 0.1; done", False),
    ('"$0"; sleep 1000', True)])
def test_a_wrapper_without_its_program(plateau, script, valid):
    result = plateau("run", "--format", "json", "--ready", "^ready", "--cycle", "true",
                     "--cycles", 60, "--", "sh", "-c", script, PUPPET)
    assert (result.json["valid"], result.status == 3) == (valid, not valid)
    assert valid or "only a wrapper" in result.json["run"]["end_detail"]


@pytest.mark.parametrize("launcher, rest", [
    ([], "sleep 1000"), (["env", "A=1"], "sleep 1000"),
    (["timeout", "1h"], "sleep 1000 | cut -b1")])
def test_a_wrapper_that_outlives_its_program(plateau, launcher, rest):
    (plateau.folder / "test.lua").write_text("""
        target.launch {}
        function setup() target.expect("^ready") end
        function cycle(n) if n == 5 then target.send("exit 1") end end""")
    result = plateau("run", "--format", "json", "--scenario", "test.lua", "--cycles", 100,
                     "--hold", "5ms", "--", *launcher, "sh", "-c", f'"$0"; {rest}', PUPPET)
    assert result.status == 3 and "only a wrapper" in result.json["run"]["end_detail"]


def test_output_that_a_logger_has_yet_to_read_is_no_input(plateau):
    result = plateau("run", "--format", "json", "--send", "churn 64", "--cycles", 30, "--hold",
                     "5ms", "--timeout", "2s", "--", "sh", "-c", '"$0" | tee log | "$1" -ISc "$2"',
                     PUPPET, sys.executable, "import signal; signal.pause()")
    assert result.json["valid"]


def test_a_shell_script_that_answers_is_no_wrapper(plateau):
    script = "echo ready; while read -r line; do echo done; done"
    result = plateau(*driven("go", "--hold", "5ms", "--cycles", 60, command=("sh", "-c", script)))
    assert result.json["valid"]


def test_a_process_that_is_stopped_throughout(plateau):
    puppet = start_outside(plateau)
    puppet.send_signal(signal.SIGSTOP)
    result = plateau("watch", "--format", "json", "--cycles", 100, "--cycle", "true", puppet.pid)
    assert result.status == 3 and "stood still" in result.json["run"]["end_detail"]


@pytest.mark.parametrize("flushed, suggests", [(False, True), (True, False)])
def test_a_terminal_is_suggested_where_buffering_is_likely(plateau, flushed, suggests):
    program = ("import sys, time; print('ready', flush=True); sys.stdin.readline();"
               f" print('other', flush={flushed}); time.sleep(1000)")
    result = plateau(*driven("go", "--timeout", "3s", "--probe", "off",
                             command=(sys.executable, "-ISc", program)))
    assert (result.status, "--pty" in result.json["run"]["end_detail"]) == (3, suggests)
