"""The report, the digest, the dashboard and `compare` tell one story of each leak."""

import re
import time

from tests.support.daemon import Daemon
from tests.support.harness import free_port, wait_until
from tests.support.puppet import PUPPET
from tests.support.reports import KIB, change, checked, copy_run, simulate, soak_engine

UPDATE = "document.dispatchEvent(new Event('visibilitychange'))"


def nights(plateau, *leaking):
    for leaks in leaking:
        simulate(plateau, 60 * KIB * leaks)
    change(plateau, "UPDATE runs SET revision = 'rev' || id, started_at = ? + 100 * id,"
           " command = 'plateau run --cycles 9 -- ./game', planned_cycles = 9", time.time() - 9000)
    for number in range(1, len(leaking) + 1):  # which stores its summary
        plateau("report", number, "--debug-dir", ".", "--report", f"plateau-{number}.html")


def open_digest(plateau, browser):
    assert plateau("report", "--since", "1d", "--report", "digest.html").status == 0
    browser.open(plateau.folder / "digest.html")
    assert browser.problems == []


def test_four_nights_end_with_the_fix(plateau, browser):
    nights(plateau, 0, 0, 1, 0)
    third = plateau("report", 3).out
    assert re.search(r"New: not seen in 2 earlier runs, the last being run 2, on .* rev2", third)
    assert re.search(r"plateau bisect --good rev2 --bad rev3 .* --cycles 120 -- \./game", third)
    open_digest(plateau, browser)
    assert browser.texts("h1") == ["No open leak, 1 fixed; 4 runs: 1 leak, 3 bounded"]
    fixed, latest = browser.texts(".point")
    story = re.search(r"Fixed in run 4, on .* rev4; first seen in run 3, on .* rev3", fixed)[0]
    assert fixed.startswith("Fixed ") and latest.startswith("Latest run 4")
    assert story in plateau("compare", 3, 4).out
    assert "Fixed: the leak in " in plateau("report", 4).out
    assert browser.texts(".strip a") == ["✓", "✓", "↑", "✓"]
    browser.open(browser.value("document.querySelector('.point a').href"))
    assert "run 4" in browser.texts(".masthead")[0]
    plateau("compare", 3, 4, "--report", "both.html")
    browser.open(plateau.folder / "both.html")
    assert browser.box("path.earlier")["height"] > browser.box("path.readings")["height"] > 0
    assert [key[:9] for key in browser.texts("figcaption span")[:2]] == ["run 3, on", "run 4, on"]


def test_a_leak_returns_and_a_broken_night_clears_nothing(plateau, browser):
    nights(plateau, 1, 0, 1, 0)
    change(plateau, "UPDATE summaries SET valid = 0, exit_status = 3 WHERE run_id = 4")
    [session] = checked(plateau("report", "--since", "1d", "--format", "json"), "runs")["sessions"]
    [leak] = session["leaks"]
    assert (leak["state"], leak["first"]["run"], leak["since"]["revision"], leak["fixed"]) == (
        "returned", 1, "rev3", None)
    assert re.search(r"Back again: last seen in run 1, .*; gone in run 2", plateau("report", 3).out)
    open_digest(plateau, browser)
    assert browser.texts(".point b") == ["Leak is back", "Broken"]


def test_one_leak_stays_one_through_a_rename_and_nights_without_stacks(plateau):
    soak_engine(plateau, 20000, 0, options=("--probe", "off"))
    assert "First seen in run 1" in soak_engine(plateau, 20000, 0).out
    renamed = soak_engine(plateau, 20000, 0, build="engine_renamed").out
    assert "still open after 3 runs; it was in decode_sound before." in renamed
    assert plateau("compare", 2, 3, "--format", "json").json["direction"] == "same"
    blind = soak_engine(plateau, 0, 0, options=("--probe", "off"))
    assert blind.status == 0 and "Nothing to fix" not in blind.out
    assert "Still open, as this run could not tell: the leak in decode_audio" in blind.out
    [session] = plateau("report", "--since", "1d", "--format", "json").json["sessions"]
    assert [(leak["name"], leak["state"], leak["first"]["run"]) for leak in session["leaks"]] == [
        ("decode_audio", "open", 1)]


def test_a_crash_loop_is_one_entry_after_the_leak(plateau, browser):
    for _ in range(12):
        plateau("run", "--name", "crashy", "--cycles", 1, "--cycle", "sleep 60",
                "--report", "r.txt", "--", "sh", "-c", "kill -SEGV $$")
    simulate(plateau)
    change(plateau, "UPDATE runs SET started_at = ?", time.time())
    open_digest(plateau, browser)
    assert browser.texts(".entry h2") == ["leak simulated", "crashed crashy"]
    assert browser.texts(".point b") == ["Open leak", "Latest", "Broken"]
    assert browser.texts(".point")[-1].startswith("Broken 12 runs, from run 1")


def test_a_long_crash_loop_does_not_push_a_leak_out_of_the_history(plateau):
    nights(plateau, 1)
    plateau("run", "--name", "simulated", "--duration", "1h", "--", "sh", "-c", "exit 1")
    copy_run(plateau, 2, 450)
    simulate(plateau, 0)
    assert re.search("Fixed: the leak in .*, first seen in run 1,", plateau("report").out)


def test_the_dashboard_keeps_its_state_through_a_daemon_that_is_killed(plateau, browser):
    nights(plateau, 0, 1)
    config = {"listen": free_port(), "sessions": [
        {"name": "arena", "command": [PUPPET], "ready": "^ready", "send": "leak 4096",
         "expect": "^done", "hold": "5ms"}]}
    daemon = Daemon(plateau, config)
    wait_until(lambda: daemon.live_run("arena")["cycles"] > 50)
    browser.open(daemon.url)
    assert browser.problems == []
    assert browser.texts(".tile.bad h3") == ["simulated"]
    assert len(browser.texts(".tile.bad .chart")) == 1 and "KiB/cycle" in browser.texts(".stat")[0]
    assert browser.texts("h2")[0] == "Open leaks" and browser.texts("td")[0] == "new"
    browser.value("document.querySelector('[data-key=arena] .plot').focus()")
    browser.press("+")
    browser.type(".filtered input", "arena")
    browser.value(f"document.querySelector('main').id = 'old'; {UPDATE}")
    wait_until(lambda: not browser.value("!!document.querySelector('#old')"))
    assert (browser.texts(".tile h3"), browser.texts(".reset")) == (["arena"], ["Show all"])

    daemon.process.kill()
    daemon.process.wait()
    browser.value(UPDATE)
    wait_until(lambda: "does not answer" in browser.texts(".updated")[0])
    daemon = Daemon(plateau, config)
    daemon.live_run("arena", after=3)
    browser.value(UPDATE)
    wait_until(lambda: "does not answer" not in browser.texts(".updated")[0])
    cut_off = browser.texts("tbody tr")[-1]
    assert cut_off.startswith("3arena") and not cut_off.endswith("interrupted")

    browser.open(f"{daemon.url}/runs/999")
    assert browser.texts("h1") == ["There is no such run"]
    assert browser.value("document.querySelector('nav a').href") == f"{daemon.url}/"
    daemon.stop()
