"""Help, bad input, and what is shown on a terminal and off one."""

import os
import pty
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.harness import PLATEAU
from tests.support.puppet import PUPPET, driven

COMMANDS = ["demo", "run", "watch", "judge", "report", "list", "diff", "compare", "export",
            "daemon", "status", "snapshot", "mark", "stop", "test-alert", "self-test"]


def test_help_and_version(plateau):
    assert plateau("--version").out.startswith("plateau 0.")
    overview = plateau("--help").out
    for command in COMMANDS:
        assert f"\n  {command} " in overview
        result = plateau(command, "--help")
        assert (result.status, result.err) == (0, "")
        assert result.out.startswith(f"Usage: plateau {command}")


@pytest.mark.parametrize("words, cause", [
    (["rnu"], "did you mean 'run'"),
    (["run", "--duraton", "1s", "--", "true"], "did you mean --duration"),
    (["run", "--duration", "soon", "--", "true"], "'soon' is not a duration"),
    (["run", "--duration", "--", "true"], "needs a value"),
    (["run", "--until", "25:00", "--", "true"], "time of day"),
    (["run", "--cycles", "0", "--", "true"], "whole number"),
    (["run", "--ready", "(", "--", "true"], "pattern"),
    (["run", "--budget", "rss=1G", "--", "true"], "not a series"),
    (["run", "--send", "load {}", "--", "true"], "--each"),
    (["run", "--format", "yaml", "--", "true"], "yaml"),
    (["run"], "name the program"),
    (["run", "--", "no-such-program"], "no-such-program"),
    (["run", "--", "/etc/passwd"], "Permission denied"),
    (["run", "--", "\x1b[31mred\nline"], "red line"),
    (["run", "--no-children", "--", "true"], "is for a watch"),
    (["watch", "firefox"], "not a process id"),
    (["watch", "2147483000"], "no process"),
    (["watch", "--send", "x", os.getpid()], "--cycle"),
    (["report"], "plateau.db"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_input_changes_nothing(plateau, words, cause):
    plateau(*words).assert_refused(cause)
    assert not list(plateau.folder.iterdir())


def foreign_database(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE runs (distance)")


@pytest.mark.parametrize("make", [foreign_database, lambda path: path.write_text("notes\n" * 99)])
@pytest.mark.parametrize("words", [["list"], ["run", "--", "true"]])
def test_file_that_is_not_ours_is_left_alone(plateau, make, words):
    make(plateau.db)
    before = plateau.db.read_bytes()
    plateau(*words).assert_refused("not a plateau database")
    assert (plateau.db.read_bytes(), list(plateau.folder.iterdir())) == (before, [plateau.db])


def test_newer_database_is_refused(plateau):
    plateau("run", "--", "true")
    plateau.query("PRAGMA user_version = 999")
    before = plateau.db.read_bytes()
    plateau("run", "--", "true").assert_refused("newer")
    assert plateau.db.read_bytes() == before


def test_database_comes_from_the_environment(plateau):
    plateau.env["PLATEAU_DB"] = "nights.db"
    plateau("run", "--name", "first", "--", "true")
    assert "first" in plateau("list").out
    assert not plateau.db.exists()


def test_terminal_gets_a_live_line(plateau):
    master, terminal = pty.openpty()
    plateau.env["TERM"] = "xterm"
    run = plateau.start(*driven("churn 64", "--duration", "1h", "--hold", "5ms"), stderr=terminal)
    seen = b""
    while not (b"cycle" in seen and b"so far" in seen):
        seen += os.read(master, 4096)
    run.send_signal(signal.SIGINT)
    plateau.finish(run)
    os.close(master)
    os.close(terminal)
    assert b"\r\x1b[K" in seen and b" left" in seen


def test_no_escapes_off_a_terminal(plateau):
    result = plateau("run", "--cycles", 30, "--cycle", "true", "--", PUPPET)
    assert result.out and not set("\r\x1b") & set(result.out + result.err)


def test_closed_standard_streams(plateau):
    run = plateau.spawn("sh", "-c", '"$0" run -- true <&- >&- 2>&-', PLATEAU,
                        stdout=subprocess.PIPE)
    assert plateau.finish(run).status == 4
    assert plateau.query("SELECT ending FROM runs") == [("target-exited",)]
