"""Processes, paths, the shell and the zip file."""

import json
import os
import signal
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.support.daemon import Daemon, zone_where_it_is
from tests.support.harness import BUILD, wait_until
from tests.support.puppet import PUPPET, driven, start_outside, wait_for_cycles, wait_for_samples
from tests.support.receivers import Webhook, fetch

MIB = 1 << 20
WORDS = ["a b", "", 'say "hi"', "C:\\dir\\", "c d\\", "ゲーム", "%PATH%", "a&b|c>d^"]


def processes_in(folder):
    """Wine makes no process the child of another, so they are known by their working folder."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").resolve() == folder:
                found.append((process / "comm").read_text().strip())
        except OSError:
            pass
    return sorted(found)


def log_of(plateau):
    [log] = (plateau.folder / "plateau.db-logs").iterdir()
    return log.read_text().splitlines()


def test_zip_runs_from_any_folder(plateau):
    folder = plateau.folder / "テスト ß"
    [archive] = BUILD.glob("*.zip")
    zipfile.ZipFile(archive).extractall(folder)
    [program] = folder.glob("*/plateau.exe")
    run = plateau.spawn(program, "demo", "--hold", 0, "--cycles", 150, "--db", "テスト ß/夜.db",
                        "--report", "テスト ß/朝.json", stdout=subprocess.PIPE)
    assert b"plant_tree (foliage.dll)" in run.communicate()[0]
    assert json.loads((folder / "朝.json").read_text())["verdict"] == "leak"
    assert (program.parent / "include/plateau.h").exists() and not list(folder.rglob("*.a"))


def test_text_ends_in_cr_lf_and_binary_output_is_whole(plateau):
    out, err = plateau.start(*driven("trees 9", "--cycles", 30)).communicate()
    assert all(text.count(b"\r\n") == text.count(b"\n") > 0 for text in (out, err))
    plateau("export", "--format", "pprof", "--output", "heap.pb.gz")
    assert plateau.start("export", "--format", "pprof").communicate()[0] \
        == (plateau.folder / "heap.pb.gz").read_bytes()


def test_target_gets_its_words_and_sees_its_own_imports(plateau):
    plateau("run", "--env", "word=größe", "--", PUPPET.with_suffix(""), "show", *WORDS,
            env={**plateau.env, "WORD": "replaced"})
    words, first_import = log_of(plateau)
    assert words == "".join(f"<{word}>" for word in [*WORDS, "größe"])
    assert first_import.endswith(".dll") and "plateau" not in first_import


def test_shell_words_stay_words(plateau):
    words = ["a b", "a&b|c>d", "x^y"]
    (plateau.folder / "s.lua").write_text(
        f"function cycle() print(shell {{ [[{windows_path(PUPPET)}]], 'show', "
        + ", ".join(f"[[{word}]]" for word in words) + " }) end")
    result = plateau("run", "--scenario", "s.lua", "--cycles", 1, "--", PUPPET)
    assert "".join(f"<{word}>" for word in words) in result.err


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def test_failing_cycle_command(plateau):
    result = plateau("run", "--format", "json", "--cycles", 99, "--cycle",
                     'if "%PLATEAU_CYCLE%"=="5" exit 7', "--", PUPPET)
    assert (result.status, result.json["run"]["cycles"]) == (2, 4)
    assert "status 7" in result.json["run"]["end_detail"]


def test_batch_file_is_not_what_is_measured(plateau):
    (plateau.folder / "play it.bat").write_text(f'@"{windows_path(PUPPET)}" %1\r\n')
    result = plateau(*driven("trees 4", "--cycles", 100, command=["play it"], at_start=["hold 8"]))
    assert (result.status, result.json["suspects"][0]["function"]) == (1, "new_branch")
    assert result.series("executable/puppet.exe")["last"] > 10 * MIB


def test_missing_dll_is_named_by_its_status(plateau):
    (plateau.folder / "alone.exe").write_bytes(PUPPET.read_bytes())
    result = plateau(*driven("churn 1", "--cycles", 1, command=["alone.exe"]))
    assert result.status == 3 and "STATUS_DLL_NOT_FOUND" in result.json["run"]["end_detail"]


@pytest.mark.parametrize("probe", ["stacks", "off"])
def test_crash_of_a_child_is_named_by_its_exception(plateau, probe):
    result = plateau(*driven("crash-child 3", "--cycles", 9, "--probe", probe))
    [crash] = [event["text"] for event in result.json["events"] if "died of" in event["text"]]
    assert result.status == 3 and "EXCEPTION_ACCESS_VIOLATION" in crash


def test_process_series_without_the_probe(plateau):
    result = plateau(*driven("child 65536", "--cycles", 100, "--probe", "off"))
    assert result.status == 1
    assert result.series("process/private")["rate_per_cycle"] == pytest.approx(65536, rel=0.05)
    assert [result.series(f"process/{name}")["last"] for name in ("children", "threads")] == [1, 2]
    # Wine answers 0 for these, whatever a process holds.
    assert not {"process/gdi", "process/user"} & {each["name"] for each in result.json["series"]}
    assert any("GDI and USER objects" in event["text"] for event in result.json["events"])


def test_budget_of_a_foreign_heap(plateau):
    result = plateau(*driven("trees 20", "--cycles", 99, "--budget", "heap/middleware.dll=1MB"))
    assert (result.status, result.json["run"]["end"], result.json["run"]["cycles"]) \
        == (1, "budget", 10)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_plateau_and_the_database_is_whole(plateau, number):
    run = plateau.start(*driven("trees 4", at_start=["idlers 2"]))
    wait_for_cycles(plateau, 60)
    assert processes_in(plateau.folder).count("puppet.exe") == 3
    assert plateau("report", "--format", "json").json["run"]["end"] == "running"
    os.kill(run.pid, number)
    run.wait()
    wait_until(lambda: not processes_in(plateau.folder), "the end of the tree")
    assert plateau.query("PRAGMA integrity_check") == [("ok",)]
    stored = plateau("report", "--format", "json").json
    assert (stored["verdict"], stored["run"]["end"]) \
        == ("leak", "stopped" if number == signal.SIGINT else "interrupted")
    plateau("stop").assert_refused("no run is live")


def test_control_channel(plateau):
    run = plateau.start(*driven("trees 1", "--hold", "5ms", "--name", "arena"))
    wait_for_cycles(plateau, 5)
    assert plateau("status").out.startswith("Run 1, arena: ")
    assert [plateau(*words).status for words in (("snapshot", "a"), ("mark", "größe"))] == [0, 0]
    assert plateau.query("SELECT text FROM events WHERE kind = 'mark'") == [("größe",)]
    assert plateau("stop").out == "Run 1, arena: stopped\n"
    assert plateau.finish(run).json["run"]["end"] == "stopped"
    assert not (plateau.folder / "plateau.db-live").exists()


def test_watch_judges_and_leaves_the_process_alone(plateau):
    puppet = start_outside(plateau, "pid-file", "drip 40000")
    watch = plateau.start("watch", "--format", "json", "--interval", "20ms",
                          (plateau.folder / "pid").read_text())
    wait_for_samples(plateau, 150)
    plateau("stop")
    result = plateau.finish(watch)
    assert (result.status, puppet.poll()) == (1, None)
    assert any("without the probe" in event["text"] for event in result.json["events"])


def test_daemon_finds_processes_and_serves_its_dashboard(plateau):
    program = plateau.folder / f"game{os.getpid()}.exe"
    program.write_bytes(PUPPET.read_bytes())
    program.with_name("middleware.dll").symlink_to(PUPPET.with_name("middleware.dll"))
    start_outside(plateau, "pid-file", program=program)
    leaky = {"name": "leaky", "command": [PUPPET], "send": "trees 9", "expect": "^done",
             "start": "22:00", "cycles": 100}
    with Webhook() as hook:
        daemon = Daemon(plateau, {"alert-url": hook.url, "alert-command": "echo sent > told.txt",
                                  "sessions": [leaky,
                                               {"name": "a", "process": program.stem.upper()},
                                               {"name": "b", "pid-file": "pid"}]},
                        TZ=zone_where_it_is("22:00:00"))
        runs = [daemon.live_run(name) for name in "ab"]
        daemon.wait_for_log("Report: ")
        last = daemon.session("leaky")["last_run"]
        assert last["exit_status"] == 1
        assert "new_branch" in fetch(f"{daemon.url}/runs/{last['id']}").text
        assert "process/handles" in fetch(f"{daemon.url}/metrics").text
        wait_until(lambda: hook.taken() and (plateau.folder / "told.txt").exists())
        daemon.stop()
    assert [plateau("report", run["id"], "--format", "json").json["run"]["end"] for run in runs] \
        == ["stopped"] * 2


def test_pty_is_refused(plateau):
    result = plateau("run", "--pty", "--", PUPPET)
    assert result.status == 2
    assert "--pty does not work" in " ".join((result.out + result.err).split())


def test_signals_are_refused(plateau):
    (plateau.folder / "s.lua").write_text("function cycle() target.signal('HUP') end")
    result = plateau("run", "--scenario", "s.lua", "--cycles", 1, "--", PUPPET)
    assert result.status == 2 and "no signal 'HUP' on this system" in result.out + result.err
