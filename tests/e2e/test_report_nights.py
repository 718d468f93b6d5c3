"""Several runs: the list, the digest, earlier nights, and comparisons."""

import time

import pytest

from tests.support.reports import KIB, MIB, change, checked, judge, simulate


def changes(plateau, before, after):
    found = checked(plateau("compare", before, after, "--format", "json"), "comparison")
    return found["direction"], [(one["change"], one["kind"]) for one in found["changes"]]


def test_the_list_has_each_run_with_its_verdict(plateau):
    judge(plateau, name="flat")
    judge(plateau, name="leaky", mib_per_hour=5)
    simulate(plateau)  # stored without a summary, as an interrupted run is
    runs = checked(plateau("list", "--format", "json"), "runs")["runs"]
    assert [(run["id"], run["name"], run["verdict"]) for run in runs] == [
        (1, "flat", "bounded"), (2, "leaky", "leak"), (3, "simulated", "leak")]
    assert runs[1]["rate_per_hour"] == pytest.approx(5 * MIB, rel=0.02)
    assert "leaky" in plateau("list").out.splitlines()[2]
    for options, ids in ((("--name", "flat"), [1]), (("--last", "2"), [2, 3])):
        chosen = plateau("list", *options, "--format", "json").json["runs"]
        assert [run["id"] for run in chosen] == ids


def test_the_digest_has_recent_runs_worst_first_and_says_what_is_new(plateau):
    for name, rate in (("old", 0), ("old", 3), ("chronic", 9), ("flat", 0), ("chronic", 9)):
        judge(plateau, name=name, mib_per_hour=rate)
    change(plateau, "UPDATE runs SET started_at = ? - IIF(id IN (1, 3), 3e5, 3e4)", time.time())
    plateau("run", "--name", "broken", "--duration", "1h", "--", "sh", "-c", "kill -SEGV $$")
    digest = checked(plateau("report", "--since", "24h", "--format", "json"), "runs")
    assert digest["headline"] == "2 open leaks (1 new); 4 runs: 1 crashed, 2 leak, 1 bounded"
    assert [(run["name"], run["new_leak"]) for run in digest["runs"]] == [
        ("broken", False), ("chronic", False), ("old", True), ("flat", False)]
    assert [(each["name"], [leak["state"] for leak in each["leaks"]], each["broken_runs"])
            for each in digest["sessions"]] == [
        ("old", ["new"], 0), ("chronic", ["open"], 0), ("broken", [], 1), ("flat", [], 0)]
    entries = plateau("report", "--since", "24h").out.split("\n\n")
    assert entries[1].startswith("old: leak\n- New leak: rss_bytes, +3 MiB/hour")


def test_a_report_shows_earlier_nights_and_when_the_leak_began(plateau):
    judge(plateau)
    judge(plateau, name="other", mib_per_hour=5)
    assert "New: not seen in 1 earlier run" in judge(plateau, mib_per_hour=3).out
    assert "First seen in run 3" in judge(plateau, mib_per_hour=6).out
    quiet, leaking = checked(plateau("report", "--format", "json"))["history"]
    assert (quiet["id"], leaking["id"]) == (1, 3)
    assert quiet["ceiling"] == pytest.approx(100 * MIB, rel=0.02)
    assert leaking["rate_per_hour"] == pytest.approx(3 * MIB, rel=0.02)
    assert plateau("report", "1", "--format", "json").json["history"] == []


def test_the_next_run_of_its_name_sums_up_an_interrupted_one(plateau):
    simulate(plateau)
    change(plateau, "UPDATE runs SET ending = 'running'")
    ran = plateau("run", "--name", "simulated", "--format", "json", "--", "true")
    assert [(run["end"], run["verdict"]) for run in ran.json["history"]] == [
        ("interrupted", "leak")]
    assert plateau.query("SELECT verdict FROM summaries WHERE run_id = 1") == [("leak",)]


def test_compare_tells_rates_and_ceilings_apart(plateau):
    for options in ({}, {"base_mib": 150}, {"mib_per_hour": 5}, {"mib_per_hour": 10},
                    {"mib_per_hour": 10.2}, {"rows": 5}):
        judge(plateau, **options)
    for before, after, direction, kind in (
            (1, 2, "worse", "higher"), (2, 1, "better", "lower"), (1, 3, "worse", "new"),
            (3, 1, "better", "fixed"), (3, 4, "worse", "faster"), (4, 3, "better", "slower"),
            (4, 5, "same", "same"), (3, 6, "unclear", "unclear")):
        assert changes(plateau, before, after) == (direction, [(kind, "series")])
    assert changes(plateau, 1, 1) == ("same", [])
    assert "Better: rss_bytes no longer leaks" in plateau("compare", 3, 1).out
    assert "<failure" in plateau("compare", 1, 3, "--format", "junit").out


def test_stacks_match_across_builds_by_name(plateau):
    for leak_per_load in (0, 60 * KIB, 120 * KIB):
        simulate(plateau, leak_per_load)
    change(plateau, "UPDATE locations SET address = address + 4096 WHERE run_id = 3")
    change(plateau, "UPDATE frames SET line = line + 7 WHERE run_id = 3")
    for before, after, kind in ((1, 2, "new"), (2, 3, "faster"), (3, 1, "fixed")):
        assert [one for one in changes(plateau, before, after)[1] if one[1] == "stack"] == [
            (kind, "stack")]


def test_what_is_not_there_is_refused(plateau):
    for command in (("report",), ("list",), ("compare", 1, 2), ("export",)):
        plateau(*command).assert_refused("plateau.db")
    assert not plateau.db.exists()
    judge(plateau)
    plateau("report", 9).assert_refused("9")
    plateau("compare", 1, "nightly").assert_refused("nightly")
    plateau("compare", 1).assert_refused("usage")
    plateau("report", 1, "--since", "1h").assert_refused("--since")
    plateau("report", "--since", "yesterday").assert_refused("not a duration")
