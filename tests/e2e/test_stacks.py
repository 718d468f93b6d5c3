"""Programs whose truth is known get the right verdict, and only the guilty function is blamed."""

import csv
import io

import pytest

from tests.support.harness import wait_until
from tests.support.planted import functions, named, planted

INNOCENTS = "start-up address-reuse lazy-cache"
HELD_AND_SMALL = {"realloc": ("--min-growth", "100KiB")}

LEAKS = {  # behaviours: the function, its heap, and the bytes that a cycle leaves
    "wrapper": ("register_listener", "malloc", 48),
    "plain-wrapper": ("add_observer", "malloc", 56),
    "hot-site": ("handle_packet", "malloc", 2 * 96),
    "steady evicting-cache": ("forget_session", "malloc", 200),
    "realloc": ("append_history", "malloc", 1000),
    "halfway": ("retry_login", "malloc", 512),
    "inlined": ("make_label", "malloc", 80),
    "worker": ("serve_job", "malloc", 640),
    "mmap-heap": ("mixer_grow_heap", "mmap", 32 << 10),
    "unjoined": ("start_download", "stacks", 256 << 10),
    "custom-pool": ("spawn_actor", "actors", 256),
    "spread": ("intern_symbol", "malloc", 3 * 64),
}


@pytest.mark.parametrize("behaviours", LEAKS)
def test_leak_is_named(plateau, behaviours):
    function, heap, per_cycle = LEAKS[behaviours]
    result = plateau(*planted(f"{behaviours} {INNOCENTS}", *HELD_AND_SMALL.get(behaviours, ())))
    assert (result.status, set(functions(result))) == (1, {function})
    (leak,) = [suspect for suspect in named(result) if suspect["heap"] == heap]
    assert leak == result.json["suspects"][0] and leak["confirmed"]
    assert leak["rate_per_cycle"] == pytest.approx(per_cycle, rel=0.1)
    assert "load_tables" in functions(result, "bounded")
    if behaviours == "custom-pool":
        assert result.series("heap/malloc")["verdict"] != "leak"


def test_container_that_doubles(plateau):
    result = plateau(*planted("doubling"))
    assert (result.status, functions(result)) == (1, ["push_sample"])


@pytest.mark.parametrize("behaviour, series, per_cycle", [
    ("memfd", "process/shared", 32 << 10), ("touched-pool", "process/private", 32 << 10),
    ("file-mappings", "process/mappings", 1)])
def test_growth_that_no_stack_explains_blames_none(plateau, behaviour, series, per_cycle):
    result = plateau(*planted(f"{behaviour} {INNOCENTS}"))
    assert (result.status, result.series(series)["verdict"]) == (1, "leak")
    assert result.series(series)["rate_per_cycle"] == pytest.approx(per_cycle, rel=0.05)
    assert functions(result) == []


@pytest.mark.parametrize("behaviour", ["evicting-cache", "start-up", "address-reuse", "madv-free",
                                       "mapped-file", "helpers", "handover"])
def test_look_alike_is_bounded(plateau, behaviour):
    result = plateau(*planted(behaviour))
    assert (result.status, functions(result), functions(result, "undecided")) == (0, [], [])
    if behaviour == "evicting-cache":
        assert functions(result, "bounded") == ["cache_texture"]


@pytest.mark.parametrize("pace", ["", "slowing"])
@pytest.mark.parametrize("seed", [49, 50])
def test_a_full_cache_that_wanders_upwards_is_no_leak(plateau, seed, pace):
    assert plateau(*planted(f"uneven-cache {pace}", "--env", f"SEED={seed}")).status == 0


def test_survivors_tell_the_level(plateau):
    plateau(*planted("one-level"))
    assert plateau.query("SELECT level, sum(blocks) FROM survivors WHERE stack IN"
                         " (SELECT stack FROM stack_frames WHERE function = 'plant_tree')"
                         " GROUP BY level") == [("swamp", 100)]


@pytest.mark.parametrize("ending, end", [("exit", "target-exited"), ("die", "crashed")])
def test_leak_outlives_its_process(plateau, ending, end):
    result = plateau(*planted(f"freed-at-exit {ending}", cycles=400))
    assert (result.status, result.json["run"]["end"]) == (3, end)
    (leak,) = named(result)
    assert leak["function"] == "write_journal" and leak["blocks"] in (299, 300)


def test_a_killed_plateau_leaves_stacks_with_names(plateau):
    run = plateau.start(*planted("steady", "--hold", "1ms", cycles=None))
    wait_until(lambda: plateau.query("SELECT 1 FROM frames, snapshots"
                                     " WHERE function = 'forget_session' AND cycle > 100"))
    run.kill()
    run.wait()
    result = plateau("report", "--format", "json")
    assert (result.json["run"]["end"], functions(result)) == ("interrupted", ["forget_session"])
    plateau("export", "--format", "blocks").assert_refused("interrupted")


def test_suppressed_leak_is_shown_but_passes(plateau):
    known = plateau.folder / "known.supp"
    known.write_bytes(b"\xef\xbb\xbf# ours\r\nleak:forget_*\r\n")
    result = plateau(*planted("steady", "--suppress", known, "--suppress", known))
    assert (result.status, [leak["suppressed"] for leak in named(result)]) == (0, [True])
    result = plateau(*planted("steady inlined", "--suppress", known))
    assert (result.status, functions(result)) == (1, ["make_label", "forget_session"])
    known.write_text("leak:a\nforget_session\n")
    plateau(*planted("steady", "--suppress", known)).assert_refused("line 2", "leak:PATTERN")
    known.write_text("# ours\nleak:forget_*\n", encoding="utf-16-le")
    plateau(*planted("steady", "--suppress", known)).assert_refused("known.supp", "UTF-16")


@pytest.mark.parametrize("rate, status", [("250B/cycle", 0), ("150B/cycle", 1)])
def test_tolerated_leak(plateau, rate, status):
    result = plateau(*planted("steady", "--tolerate", rate))
    assert (result.status, functions(result)) == (status, ["forget_session"])


def test_a_tolerated_leak_does_not_excuse_a_late_burst(plateau):
    assert plateau(*planted("steady burst", "--tolerate", "4KiB/cycle")).status in (1, 4)


def test_a_cache_that_forgets_entries_is_named_though_its_bytes_wander(plateau):
    result = plateau(*planted("careless-cache"))
    assert (result.status, functions(result)) == (1, ["evict_carelessly"])


def test_a_few_unequal_steps_do_not_pass(plateau):
    result = plateau(*planted("unequal-steps", cycles=290))
    assert (result.status, result.series("process/fds")["rule"]) == (4, "paused")


def test_a_broken_budget_names_the_largest_stack(plateau):
    result = plateau(*planted("realloc", "--budget", "heap/malloc=100KiB"))
    assert result.json["run"]["end"] == "budget"
    assert "append_history" in result.json["run"]["end_detail"]


def test_surviving_blocks_are_exported(plateau):
    plateau(*planted("custom-pool steady", cycles=30))
    rows = list(csv.DictReader(io.StringIO(
        plateau("export", "--format", "blocks", "--heap", "actors").out)))
    actors = [row for row in rows if row["function"] == "spawn_actor"]
    assert (len(rows), [int(row["metadata"]) for row in actors]) == (31, list(range(1, 31)))
    assert {(row["size"], row["unfreed_size"]) for row in actors} == {("256", "256")}
    assert [row["level"] for row in actors[:3]] == ["town", "swamp", "keep"]
    assert all(row["thread"] == row["pid"] and float(row["time_s"]) >= 0 for row in actors)
    assert plateau("export", "--format", "blocks").out.count("forget_session") == 30
    assert plateau.query("SELECT allocations, frees FROM heaps WHERE name = 'actors'") == [(60, 29)]
    plateau("export", "--format", "blocks", "--heap", "nosuch").assert_refused("nosuch")
