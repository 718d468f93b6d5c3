"""status, snapshot, mark and stop."""

import stat

from tests.support.harness import Plateau, is_running, wait_until
from tests.support.puppet import driven, start_outside, wait_for_cycles, wait_for_samples


def test_a_live_run_takes_orders(plateau):
    run = plateau.start(*driven("leak 4096", "--hold", "2ms", "--name", "arena"))
    wait_for_cycles(plateau, 5)
    assert plateau("status").out.startswith("Run 1, arena: ")
    assert plateau("snapshot", "before").status == 0
    assert plateau("mark", "opened the <editor>").status == 0
    assert plateau.query("SELECT text FROM events WHERE kind = 'mark'") == [
        ("opened the <editor>",)]
    wait_for_cycles(plateau, plateau("status", "--format", "json").json["runs"][0]["cycles"] + 5)
    assert plateau("snapshot", "after", "--run", "arena").status == 0
    assert "puppet.c" in plateau("diff", "before", "after").out
    plateau("mark", "x", "--run", 7).assert_refused("no live run is '7'")

    live = plateau.folder / "plateau.db-live"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (live, *live.iterdir())] == [0o700, 0o600]
    assert plateau("stop").out == "Run 1, arena: stopped\n"
    assert plateau.query("SELECT ending FROM runs") == [("stopped",)]
    assert plateau.finish(run).json["run"]["end"] == "stopped"
    assert not live.exists()


def test_watches_that_share_a_database_with_a_long_path_are_told_apart(plateau):
    deep = Plateau(plateau.folder / ("a folder with a long name " * 8))
    deep.folder.mkdir()
    service = start_outside(plateau)
    watches = [plateau.start("watch", "--db", deep.db, "--name", name, "--probe", "off",
                             service.pid)
               for name in ("first", "second")]
    for name in ("first", "second"):
        wait_until(lambda: deep.query("SELECT 1 FROM runs WHERE name = ?", name))
    deep("mark", "x").assert_refused("several runs are live", "(first)", "(second)")
    deep("snapshot", "--run", "first").assert_refused("--probe stacks")
    assert deep("stop", "--all").out.count("stopped") == 2
    assert [plateau.finish(watch).status for watch in watches] == [4, 4]
    assert is_running(service.pid)


def test_a_killed_run_is_not_taken_for_live(plateau):
    plateau("status").assert_refused("no run is live")
    run = plateau.start(*driven("churn 1", "--hold", "10ms", "--probe", "off"))
    wait_for_samples(plateau, 1)
    run.kill()
    run.wait()
    plateau("stop").assert_refused("no run is live")
    plateau(*driven("churn 1", "--cycles", 1))
    assert not (plateau.folder / "plateau.db-live").exists()
