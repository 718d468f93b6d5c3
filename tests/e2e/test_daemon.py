"""The daemon's sessions: windows, restarts, reloads and maintenance."""

import os
import resource
import shutil
import signal
import socket
import sqlite3
from contextlib import closing

from tests.support.daemon import Daemon, zone_where_it_is
from tests.support.harness import TIMEOUT_S, is_running, wait_until
from tests.support.puppet import PUPPET, driven, start_outside
from tests.support.receivers import Webhook

IDLE = {"command": [PUPPET], "probe": "off", "interval": "50ms"}


def cycling(name, order, **more):
    return {"name": name, "command": [PUPPET], "ready": "^ready", "send": order, "expect": "^done",
            **more}


def endings(plateau, name):
    return [end for end, in plateau.query("SELECT ending FROM runs WHERE name = ? ORDER BY id",
                                          name)]


def test_a_night_is_run_once_reported_and_digested(plateau):
    zone = zone_where_it_is("22:00:00")
    with Webhook() as hook:
        config = {"alert-url": hook.url, "start": "22:00", "cycles": 120, "digest-at": "07:30",
                  "sessions": [cycling("leaky", "leak 65536"), cycling("sound", "churn 65536"),
                               cycling("later", "churn 1", start="23:30")]}
        night = Daemon(plateau, config, TZ=zone)
        night.wait_for_log("Report: ", times=2)
        assert night.session("leaky")["last_run"]["exit_status"] == 1
        assert night.session("sound")["last_run"]["exit_status"] == 0
        assert night.session("later")["detail"].endswith(" 23:30")
        night.stop()
        assert [alert["run"]["name"] for alert in hook.taken()] == ["leaky"]

        with closing(sqlite3.connect(plateau.db)) as db, db:
            db.execute("INSERT INTO chores VALUES ('digest', unixepoch() - 2 * 86400)")
        for _ in range(2):  # the first makes up for the digest that was missed
            again = Daemon(plateau, config, TZ=zone)
            assert again.session("leaky")["detail"].startswith("done; the next run starts at")
            wait_until(lambda: hook.taken("digest"))
            again.stop()
    [digest] = hook.taken("digest")
    assert digest["title"].endswith("2 runs: 1 leak, 1 bounded")
    assert digest["message"].index("leaky") < digest["message"].index("sound")
    [page] = (plateau.folder / "plateau.db-digests").iterdir()
    assert "leaky" in page.read_text()
    assert plateau.query("SELECT count(*) FROM runs") == [(2,)]


def test_a_window_opens_by_the_local_clock_and_bounds_its_run(plateau):
    daemon = Daemon(plateau, {"sessions": [{"name": "night", "start": "00:00", "until": "06:00",
                                            **IDLE}]}, TZ=zone_where_it_is("23:59:58"))
    daemon.live_run("night")
    assert " 00:0" in next(line for line in daemon.log.splitlines() if "night: starting" in line)
    [(planned_s,)] = plateau.query("SELECT planned_s FROM runs")
    assert 6 * 3600 - TIMEOUT_S < planned_s <= 6 * 3600
    daemon.stop()


def test_each_life_is_a_run_and_failures_touch_no_other_session(plateau):
    with Webhook() as hook:
        daemon = Daemon(plateau, {"alert-url": hook.url, "sessions": [
            {"name": "steady", **IDLE},
            cycling("fragile", "crash 3", **{"restart": True, "max-restarts": 1}),
            cycling("once", "crash 3"),
            {"name": "missing", "command": ["./no-such-game"]}]})
        steady = daemon.live_run("steady")
        for name in ("fragile", "once"):
            wait_until(lambda: daemon.session(name)["state"] == "blocked")
        assert "no-such-game" in daemon.session("missing")["detail"]
        assert "once: gave up after a failure" in plateau("status").out
        assert daemon.live_run("steady")["pid"] == steady["pid"]
        daemon.stop()
    assert [endings(plateau, name) for name in ("steady", "fragile", "once", "missing")] == [
        ["stopped"], ["crashed", "crashed"], ["crashed"], []]
    assert sorted(alert["run"]["name"] for alert in hook.taken("target")) == [
        "fragile", "fragile", "missing", "once"]
    assert not is_running(steady["pid"])


def test_a_service_is_followed_by_name_and_by_pid_file(plateau):
    name = f"a-long-service-name-{os.getpid()}"
    program = shutil.copy(PUPPET, plateau.folder / name)
    plateau.spawn(shutil.copy(PUPPET, plateau.folder / f"{name}-too"), stdin=-1, stdout=-1)
    with Webhook() as hook:
        daemon = Daemon(plateau, {"interval": "50ms", "sessions": [
            {"name": "named", "process": name, "alert-url": hook.url},
            {"name": "filed", "pid-file": "service.pid"}]})
        daemon.wait_for_log(f"no process is named '{name}'")
        latest = 0
        for life in (1, 2):
            service = plateau.spawn(program, "idlers 2", stdin=-1, stdout=-1,
                                    start_new_session=True)
            (plateau.folder / "service.pid").write_text(f"{service.pid}\r\n")
            runs = [daemon.live_run(session, after=latest) for session in ("named", "filed")]
            assert [run["pid"] for run in runs] == [service.pid] * 2
            latest = max(run["id"] for run in runs)
            os.killpg(service.pid, signal.SIGKILL)
            wait_until(lambda: len(hook.taken("target")) == life)
        daemon.wait_for_log("Report: ", times=4)
        daemon.stop()
    assert endings(plateau, "named") == endings(plateau, "filed") == ["target-exited"] * 2
    assert len(hook.taken()) == 2


def test_many_sessions_fit_a_low_limit_on_files_which_their_targets_keep(plateau):
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, limit[1]))
    try:
        daemon = Daemon(plateau, {"sessions": [{"name": f"s{n}", **IDLE} for n in range(20)]})
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limit)
    for n in range(20):
        assert resource.prlimit(daemon.live_run(f"s{n}")["pid"], resource.RLIMIT_NOFILE)[0] == 100
    daemon.stop()


def test_a_watched_process_over_budget_is_said_once_and_left_alone(plateau):
    service = start_outside(plateau, "hold 8")
    (plateau.folder / "service.pid").write_text(str(service.pid))
    with Webhook() as hook:
        daemon = Daemon(plateau, {"alert-url": hook.url, "sessions": [
            {"name": "fat", "pid-file": "service.pid", "budget": {"process/private": "4MiB"}}]})
        daemon.wait_for_log("waiting for another")
        daemon.stop()
    assert [alert["kind"] for alert in hook.taken()] == ["budget"]
    assert is_running(service.pid)


def test_a_reload_touches_only_what_changed_and_a_bad_one_nothing(plateau):
    kept, changed, removed = ({"name": name, **IDLE} for name in ("kept", "changed", "removed"))
    daemon = Daemon(plateau, {"sessions": [kept, changed, removed]})
    first = {name: daemon.live_run(name)["id"] for name in ("kept", "changed", "removed")}

    daemon.reload({"sessions": [{**kept, "intervall": "1s"}]})
    daemon.wait_for_log('keeping the old settings: plateau.json: session "kept": unknown key')
    daemon.reload({"db": "other.db", "sessions": [kept]})
    daemon.wait_for_log("needs a restart")
    assert "The last reload was refused" in plateau("status").out
    assert {run["name"]: run["id"] for run in daemon.status()["runs"]} == first

    with Webhook() as hook:
        daemon.reload({"alert-url": hook.url, "sessions": [
            kept, {**changed, "interval": "40ms"}, {"name": "added", **IDLE}]})
        daemon.live_run("changed", after=first["changed"])
        daemon.live_run("added")
        wait_until(lambda: not daemon.session("removed"))
        assert daemon.status()["reload_failure"] is None
        os.kill(daemon.live_run("kept")["pid"], signal.SIGSEGV)
        assert wait_until(hook.taken)[0]["run"] == {"id": first["kept"], "name": "kept"}
        daemon.stop()
    assert endings(plateau, "changed") == ["stopped", "stopped"]


def test_a_stopped_session_rests_until_a_reload(plateau):
    config = {"sessions": [{"name": "a", **IDLE}, {"name": "b", **IDLE}]}
    daemon = Daemon(plateau, config)
    a, b = daemon.live_run("a"), daemon.live_run("b")
    plateau("stop").assert_refused("several runs are live", "--run")
    assert plateau("stop", "--run", "a").status == 0
    assert daemon.session("a")["detail"].startswith("stopped; ")
    daemon.reload(config)
    daemon.live_run("a", after=max(a["id"], b["id"]))
    second = plateau("daemon", "--config", "plateau.json")
    assert (second.status, "another daemon" in second.err) == (70, True)
    daemon.stop()
    assert endings(plateau, "b") == ["stopped"]


def test_systemd_hears_of_readiness_life_reloads_and_the_end(plateau):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("")  # the kernel picks an abstract name
        systemd.settimeout(TIMEOUT_S)

        def expect(word):
            wait_until(lambda: word in systemd.recv(4096).split(b"\n"), word)

        config = {"sessions": [{"name": "env", "command": "env > seen; exec cat", "probe": "off"}]}
        daemon = Daemon(plateau, config, NOTIFY_SOCKET="@" + systemd.getsockname()[1:].decode(),
                        WATCHDOG_USEC="400000")
        for word in (b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"):
            expect(word)
        daemon.reload(config)
        expect(b"RELOADING=1")
        expect(b"READY=1")
        seen = plateau.folder / "seen"
        wait_until(lambda: seen.exists() and seen.read_text())
        daemon.process.terminate()
        expect(b"STOPPING=1")
        assert daemon.process.wait(TIMEOUT_S) == 0
    assert "NOTIFY_SOCKET" not in seen.read_text()


def test_an_old_run_loses_its_readings_and_files_but_not_its_verdict(plateau):
    before = plateau(*driven("leak 65536", "--cycles", 100, "--name", "old")).json
    plateau(*driven("churn 1", "--cycles", 5, "--name", "young"))
    with closing(sqlite3.connect(plateau.db)) as db, db:
        db.execute("UPDATE runs SET started_at = started_at - 91 * 86400 WHERE name = 'old'")
    daemon = Daemon(plateau, {"sessions": [{"name": "none", "pid-file": "none.pid"}]})
    wait_until(lambda: plateau.query("SELECT * FROM retention") == [(1, "dropped")])
    daemon.stop()
    for table in ("samples", "changes", "stacks"):
        assert plateau.query(f"SELECT DISTINCT run_id FROM {table}") == [(2,)]
    assert [path.name for path in plateau.folder.glob("*.html")] == ["plateau-2.html"]
    assert ["young" in path.name for path in plateau.folder.glob("*-logs/*")] == [True]
    after = plateau("report", "old", "--format", "json").json
    assert before["verdict"] == after["verdict"] == "leak"


def test_a_stuck_script_takes_no_other_session_down(plateau):
    (plateau.folder / "stuck.lua").write_text(
        "function cycle() ('a'):rep(300):find(('.-'):rep(20) .. 'b') end")
    with Webhook() as hook:
        daemon = Daemon(plateau, {"alert-url": hook.url, "sessions": [
            {"name": "stuck", "scenario": "stuck.lua", "timeout": "500ms", **IDLE},
            {"name": "sound", **IDLE}]})
        sound = daemon.live_run("sound")["id"]
        alert, = wait_until(hook.taken)
        assert alert["run"]["name"] == "stuck" and "outlasted --timeout" in alert["message"]
        assert daemon.live_run("sound")["id"] == sound
        daemon.stop()
