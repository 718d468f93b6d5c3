"""How a run ends. A broken test never passes."""

import os
import signal
from pathlib import Path

import pytest

from tests.support.harness import descendants_of, is_running, wait_until
from tests.support.puppet import (PUPPET, cycle_options, driven, start_outside, wait_for_cycles,
                                  wait_for_samples)


def ending(result):
    return result.status, result.json["run"]["end"]


@pytest.mark.parametrize("order, options, status, end", [
    ("crash 150", [], 3, "crashed"),
    ("hang 150", ["--timeout", "3s"], 3, "hung"),
    ("exit 150", [], 3, "target-exited"),
    ("complain 150", ["--fail", "^error"], 2, "error"),
])
def test_broken_run_is_never_bounded(plateau, order, options, status, end):
    result = plateau(*driven(order, "--cycles", 300, *options))
    assert ending(result) == (status, end)
    assert result.json["run"]["cycles"] == 149
    assert result.json["verdict"] != "bounded"


def test_crash_shows_its_signal_and_last_output(plateau):
    plateau(*driven("crash 3", "--cycles", 10))
    report = plateau("report").out
    assert "SIGSEGV" in report and "last words" in report
    assert plateau.query("SELECT kind, state FROM alerts") == [("target", "firing")]
    log = Path(plateau.query("SELECT log_path FROM runs")[0][0])
    assert log.read_text() == "ready\ndone\ndone\nlast words\n"


def test_crash_behind_a_wrapper_script(plateau):
    wrapper = ("sh", "-c", '"$0"; exit $?', PUPPET)
    assert ending(plateau(*driven("crash 3", "--cycles", 10, command=wrapper))) == (3, "crashed")


def test_helpers_are_not_measured_in_place_of_a_target_that_left(plateau):
    result = plateau(*driven("exit 50", "--cycles", 100, at_start=["idlers 1", "hold 8"]))
    assert ending(result) == (3, "target-exited")


def test_nor_when_a_reading_comes_before_the_news_of_its_exit(plateau):
    run = plateau.start("run", "--format", "json", "--duration", "1h", "--interval", "5ms",
                        "--", PUPPET, "idlers 1", "hold 8")
    after = "SELECT time_s FROM readings WHERE series = 'process/private' AND time_s > ? AND "
    [(held_at_s,)] = wait_until(lambda: plateau.query(after + "value > 8e6 LIMIT 1", 0.5))
    supervisor, puppet, _ = descendants_of(run.pid)[-3:]
    os.kill(supervisor, signal.SIGSTOP)
    Path(f"/proc/{puppet}/fd/0").write_text("exit 1\n")
    wait_until(lambda: plateau.query(after + "value < 4e6", held_at_s))
    os.kill(supervisor, signal.SIGCONT)
    assert ending(plateau.finish(run)) == (3, "target-exited")


def test_nor_when_it_frees_its_memory_first(plateau):
    orders = "churn 1,churn 1,release 32,churn 1,churn 1,exit 6"
    result = plateau(*driven("{}", "--each", orders, "--cycles", 12, "--timeout", "10s",
                             at_start=["hold 4", "idlers 1", "release 4", "hold 32"]))
    assert ending(result) == (3, "target-exited")


def test_failing_cycle_command(plateau):
    result = plateau("run", "--format", "json", "--cycles", 99, "--cycle",
                     'test "$PLATEAU_CYCLE" -lt 5', "--", PUPPET)
    assert ending(result) == (2, "error")


def test_target_that_is_never_ready_does_not_pass_when_time_is_up(plateau):
    result = plateau("run", "--format", "json", "--duration", "500ms", "--interval", "5ms",
                     "--ready", "never said", "--", PUPPET)
    assert ending(result) == (3, "hung")


def test_duration_completes(plateau):
    result = plateau("run", "--format", "json", "--duration", "300ms", "--", PUPPET)
    assert result.json["run"]["end"] == "completed"
    assert result.json["run"]["duration_s"] >= 0.29


@pytest.mark.parametrize("script, status", [("exit 0", 4), ("exit 7", 3)])
def test_without_a_planned_end_only_a_failure_is_one(plateau, script, status):
    result = plateau("run", "--format", "json", "--", "sh", "-c", script)
    assert ending(result) == (status, "target-exited")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_gives_a_verdict_and_leaves_nothing_running(plateau, number):
    run = plateau.start(*driven("leak 20480", "--hold", "1ms", at_start=["idlers 2"]))
    wait_for_cycles(plateau, 200)
    tree = descendants_of(run.pid)
    run.send_signal(number)
    result = plateau.finish(run)
    assert ending(result) == (1, "stopped")
    assert len(tree) == 5 and not any(is_running(pid) for pid in tree)


def test_what_ignores_term_is_killed(plateau):
    result = plateau(*driven("churn 64", "--cycles", 3, at_start=["stubborn"]))
    assert result.json["run"]["end"] == "completed"
    assert not is_running(int((plateau.folder / "grandchild").read_text()))


def test_budget_ends_the_run_and_names_the_stack(plateau):
    result = plateau(*driven("leak 100000", "--cycles", 900, "--budget", "heap/malloc=1MB"))
    assert ending(result) == (1, "budget")
    assert result.json["run"]["cycles"] == 10
    (message,), = plateau.query("SELECT message FROM alerts WHERE kind = 'budget'")
    assert "heap/malloc" in message and "largest stacks" in message


def test_budget_that_only_warns(plateau):
    result = plateau(*driven("cache 40", "--cycles", 300, "--budget", "heap/malloc=1MiB",
                             "--warn-over-budget"))
    assert ending(result) == (0, "completed")
    assert [alert["kind"] for alert in result.json["alerts"]] == ["budget"]


@pytest.mark.parametrize("option, end", [("--budget=process/private=", "budget"),
                                         ("--guard=", "out-of-memory")])
def test_forked_workers_hide_nothing_from_a_limit(plateau, option, end):
    result = plateau(*driven("prefork 1", "--cycles", 100, f"{option}140.5MiB", "--probe", "off",
                             at_start=["hold 100", "idlers 4"]))
    assert result.json["run"]["end"] == end and result.json["run"]["cycles"] in (39, 40, 41)


@pytest.mark.parametrize("flag", ["--budget", "--ceiling"])
def test_a_bound_on_a_series_that_never_appears_is_an_error(plateau, flag):
    result = plateau(*driven("churn 64", "--cycles", 20, flag, "heap/maloc=1K"))
    assert ending(result) == (2, "error")
    assert "no series heap/maloc; the nearest is heap/malloc" in result.err


def test_guard_ends_a_runaway(plateau):
    result = plateau(*driven("hold 4", "--cycles", 100, "--guard", "40MiB"))
    assert ending(result) == (3, "out-of-memory")
    assert 9 <= result.json["run"]["cycles"] <= 10


def test_watch_judges_and_leaves_the_process_alone(plateau):
    puppet = start_outside(plateau)
    result = plateau("watch", "--format", "json", "--cycles", 150, "--hold", "1ms",
                     *cycle_options(puppet.pid, "leak 65536"), puppet.pid)
    assert ending(result) == (1, "completed")
    assert result.series("process/private")["rate_per_cycle"] == pytest.approx(65536, rel=0.05)
    assert puppet.poll() is None


@pytest.mark.parametrize("options, status, children", [([], 1, 1), (["--no-children"], 0, 0)])
def test_watch_can_leave_out_the_children(plateau, options, status, children):
    puppet = start_outside(plateau, "child 1")
    result = plateau("watch", "--format", "json", "--cycles", 150, "--hold", "1ms", *options,
                     *cycle_options(puppet.pid, "child 65536"), puppet.pid)
    assert (result.status, result.series("process/children")["last"]) == (status, children)


@pytest.mark.parametrize("options, status", [([], 0), (["--duration", "1h"], 3)])
def test_watched_process_that_exits(plateau, options, status):
    puppet = start_outside(plateau)
    watch = plateau.start("watch", "--format", "json", "--interval", "5ms", *options, puppet.pid)
    wait_for_samples(plateau, 100)
    os.kill(puppet.pid, signal.SIGKILL)
    result = plateau.finish(watch)
    assert ending(result) == (status, "target-exited")
    assert plateau.query("SELECT min(value) > 0 FROM readings WHERE series = 'process/private'") \
        == [(1,)]


def test_runs_share_a_file_while_a_report_reads_it(plateau):
    runs = [plateau.start(*driven("churn 4096", "--name", name, "--hold", "2ms")) for name in "abc"]
    wait_until(lambda: len(plateau.query("SELECT 1 FROM runs WHERE cycles > 100")) == 3)
    assert plateau("report", "b", "--format", "json").json["run"]["end"] == "running"
    for run in runs:
        run.send_signal(signal.SIGINT)
    assert [ending(plateau.finish(run)) for run in runs] == [(0, "stopped")] * 3
