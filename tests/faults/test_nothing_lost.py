"""Things that go wrong in the night are survived, or end the run with a clear cause."""

import os
import pty
import random
import signal
import sqlite3
import stat
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.harness import SANITIZED, descendants_of, is_running, target, wait_until
from tests.support.puppet import driven, wait_for_cycles, wait_for_samples


def grandchild(plateau):
    path = plateau.folder / "grandchild"
    return int(wait_until(lambda: path.exists() and path.read_text()))


def test_kill_leaves_a_whole_database_a_verdict_and_no_target(plateau):
    run = plateau.start(*driven("leak 20480", "--hold", "1ms", at_start=["stubborn"]))
    wait_for_cycles(plateau, 300)
    run.kill()
    run.wait()
    wait_until(lambda: not is_running(grandchild(plateau)))
    assert plateau.query("PRAGMA integrity_check") == [("ok",)]
    report = plateau("report", "--format", "json").json
    assert (report["run"]["end"], report["verdict"]) == ("interrupted", "leak")
    assert "interrupted" in plateau("list").out


@pytest.mark.parametrize("supervisor", [0, 1])
def test_a_killed_supervisor_leaves_no_target(plateau, supervisor):
    run = plateau.start(*driven("churn 64", "--hold", "1ms", at_start=["stubborn"]))
    wait_for_cycles(plateau, 1)
    tree = descendants_of(run.pid)
    os.kill(next(pid for pid in tree[supervisor:] if b"supervisor" in name_of(pid)), signal.SIGKILL)
    assert plateau.finish(run).status == 3
    wait_until(lambda: not is_running(grandchild(plateau)))


def name_of(pid):
    return Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")[0]


@pytest.mark.parametrize("flag", ["--ready", "--expect"])
def test_a_killed_run_that_never_got_going_does_not_pass(plateau, flag):
    run = plateau.start("run", flag, "^never", "--interval", "5ms", "--", "cat")
    wait_for_samples(plateau, 100)
    run.kill()
    run.wait()
    report = plateau("report", "--format", "json").json
    assert (report["run"]["end"], report["verdict"]) == ("interrupted", "undecided")


@pytest.mark.long
def test_a_hundred_kills_at_random_moments(plateau):
    dice = random.Random(1)
    for number in range(100):
        (plateau.folder / "grandchild").unlink(missing_ok=True)
        name = f"kill-{number}"
        run = plateau.start(*driven("leak 2048", "--name", name, "--hold", "1ms",
                                    at_start=["stubborn"]))
        left = grandchild(plateau)
        began = time.time()
        time.sleep(dice.uniform(0, 2.5) if number % 4 else dice.uniform(0, 0.05))
        run.kill()
        killed = time.time()
        plateau.finish(run)
        wait_until(lambda: not is_running(left))
        assert plateau.query("PRAGMA integrity_check") == [("ok",)]
        stored = plateau.query("SELECT started_at + duration_s FROM runs WHERE name = ?", name)
        assert killed - (stored[0][0] if stored else began) <= 2
        if stored:
            assert plateau("report", name, "--format", "json").json["run"]["end"] == "interrupted"


def test_a_lock_across_the_end_of_a_run_loses_no_alert(plateau):
    leak = 'echo "leak 65536" > /proc/$PLATEAU_PID/fd/0; echo $PLATEAU_PID > pid'
    run = plateau.start("run", "--format", "json", "--cycles", 100, "--expect", "^done", "--cycle",
                        f"until test -e locked; do sleep 0.01; done; {leak}",
                        "--", target("puppet"))
    wait_for_samples(plateau, 0)
    with closing(sqlite3.connect(plateau.db, timeout=60)) as db:
        db.execute("BEGIN IMMEDIATE")
        (plateau.folder / "locked").touch()
        pid = plateau.folder / "pid"
        target_pid = int(wait_until(lambda: pid.exists() and pid.read_text()))
        wait_until(lambda: not is_running(target_pid))
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(2)  # longer than a look waits for a commit
    assert [alert["kind"] for alert in plateau.finish(run).json["alerts"]] == ["growth"]


def test_locked_database_delays_no_reading_and_loses_none(plateau):
    counter = plateau.folder / "cycle"
    run = plateau.start("run", "--format", "json", "--hold", "2ms", "--cycle",
                        "echo $PLATEAU_CYCLE >> cycle", "--", target("puppet"))
    wait_for_cycles(plateau, 1)
    with closing(sqlite3.connect(plateau.db, timeout=60)) as db:
        db.execute("BEGIN IMMEDIATE")
        locked_at = len(counter.read_text().split())
        wait_until(lambda: len(counter.read_text().split()) > locked_at + 300)
    run.send_signal(signal.SIGINT)
    cycles = plateau.finish(run).json["run"]["cycles"]
    assert cycles >= locked_at + 300
    assert plateau.query("SELECT count(*) FROM samples WHERE ends_cycle") == [(cycles,)]


@pytest.mark.parametrize("fault, note",
                         [("step", "set forward by 1 h"), ("suspend", "slept for 2 h")])
def test_clock_faults_do_not_move_the_runs_time(plateau, fault, note):
    plateau.env["LD_PRELOAD"] = str(target("libclock_step.so"))
    plateau.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0" * SANITIZED
    run = plateau.start(*driven("churn 64", "--duration", "30m", "--interval", "10ms",
                                "--hold", "2ms"))
    wait_for_cycles(plateau, 50)
    (plateau.folder / fault).touch()
    wait_until(lambda: plateau.query("SELECT 1 FROM events WHERE instr(text, ?)", note))
    run.send_signal(signal.SIGINT)
    result = plateau.finish(run)
    assert (result.status, result.json["run"]["end"]) == (0, "stopped")
    assert result.json["run"]["duration_s"] < 1800


def test_closed_terminal(plateau):
    master, terminal = pty.openpty()
    run = plateau.start(*driven("churn 64", "--hold", "2ms"), stdin=terminal, stdout=terminal,
                        stderr=terminal)
    os.close(terminal)
    wait_for_samples(plateau, 10)
    os.close(master)
    run.send_signal(signal.SIGHUP)
    wait_for_cycles(plateau, plateau.query("SELECT cycles FROM runs")[0][0] + 400)
    run.send_signal(signal.SIGTERM)
    assert plateau.finish(run).status == 0
    assert list(plateau.folder.glob("*.html"))


def test_flood_of_output_is_drained_into_a_bounded_log(plateau):
    result = plateau(*driven("flood 20000", "--cycles", 30))
    assert (result.status, result.json["run"]["cycles"]) == (0, 30)
    logs = Path(plateau.query("SELECT log_path FROM runs")[0][0]).parent
    assert 0 < sum(log.stat().st_size for log in logs.iterdir()) <= 8 << 20


def test_thousands_of_children(plateau):
    result = plateau(*driven("forks 100", "--cycles", 20, "--interval", "20ms",
                             at_start=["hold 2"]))
    assert (result.json["run"]["end"], result.json["verdict"] != "leak") == ("completed", True)


def test_two_thousand_children_at_once(plateau):
    result = plateau(*driven("churn 64", "--cycles", 2, at_start=["idlers 2000"]))
    assert result.json["run"]["end"] == "completed"
    assert result.series("process/children")["last"] == 2000


def test_files_are_private_to_their_owner(plateau):
    run = plateau.start(*driven("churn 64", "--hold", "2ms"), umask=0)
    wait_until(lambda: list(plateau.folder.glob("*-logs/*")))
    wait_for_cycles(plateau, 1)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in plateau.folder.rglob("*")}
    run.send_signal(signal.SIGINT)
    plateau.finish(run)
    assert len(modes) >= 5 and not {name for name, mode in modes.items() if mode & 0o077}
