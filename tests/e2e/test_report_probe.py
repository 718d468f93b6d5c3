"""What the probe sees in real runs reaches the reports."""

import pytest

from tests.support.harness import target, wait_until
from tests.support.puppet import driven, wait_for_cycles
from tests.support.reports import checked, soak_engine


def report(plateau):
    """The latest run as JSON, text and HTML."""
    ran = plateau("report", "--format", "json", "--report", "r.txt", "--report", "r.html")
    text = " ".join((plateau.folder / "r.txt").read_text().split())
    return checked(ran), text, (plateau.folder / "r.html").read_text()


def stack_changes(plateau, before, after):
    found = checked(plateau("compare", before, after, "--format", "json"), "comparison")
    return {one["name"]: one["change"] for one in found["changes"] if one["kind"] == "stack"}


def test_a_custom_heap_has_its_counters_and_both_leaks_are_in_the_headline(plateau):
    soak_engine(plateau, 3072, 20480)
    found, text, page = report(plateau)
    assert found["headline"].startswith("Leaks 20 KiB per cycle, in spawn_sparks (engine)")
    assert found["headline"].endswith("; decode_sound (engine) leaks too")
    pool, = (heap for heap in found["heaps"] if heap["custom"])
    held = 300 * 20480 + 40000
    assert pool == {"name": "particles", "custom": True, "bytes": held, "peak_bytes": held,
                    "blocks": 301, "allocations": 301, "frees": 0, "unmatched_frees": 1,
                    "late_frees": 0, "role": "engine"}
    assert "Unmatched frees particles 5.9 MiB 5.9 MiB 301 301 0 1" in text
    assert "<details class=\"fold\" open><summary>Each heap's counters" in page
    for shown in (text, page):
        assert "What was not seen" in shown and "matched no live block" in shown
        assert "main" in shown and "libc_start" not in shown


@pytest.mark.parametrize("options", [(), ("--warn-over-budget",)])
def test_a_broken_budget_names_its_largest_stacks(plateau, options):
    soak_engine(plateau, 0, 20480, 100000, options=options)
    found, text, page = report(plateau)
    assert found["headline"].startswith("Over budget: the particles heap reached")
    assert "spawn_sparks (engine)" in found["headline"]
    sparks, emitters = found["largest_stacks"]
    assert (sparks["function"], emitters["function"]) == ("spawn_sparks", "place_emitters")
    assert emitters["bytes"] == 40000 and 60000 < sparks["bytes"] < 100 * 20480
    for shown in (text, page):
        table = shown.split("The largest stacks when heap/particles went over its budget")[1]
        assert f"engine.c:{emitters['frame']['line']}" in table


def test_stripped_code_comes_with_a_hint_and_no_probe_with_advice(plateau):
    soak_engine(plateau, 30000, 0, build="engine_stripped")
    found, text, page = report(plateau)
    assert "in engine_stripped+0x" in found["headline"]
    assert all("--debug-dir" in shown
               for shown in (found["suspects"][0]["symbol_hint"], text, page))
    assert "To find the function" not in text

    soak_engine(plateau, 30000, 0, options=("--probe", "off"))
    found, text, page = report(plateau)
    assert (found["verdict"], found["suspects"], found["heaps"]) == ("leak", [], [])
    assert all("run again with --probe stacks" in shown for shown in (text, page))


def test_leaks_are_followed_across_builds_and_nights(plateau):
    first = soak_engine(plateau, 8192, 0, options=("--format", "json")).json["suspects"][0]
    second = soak_engine(plateau, 16384, 4096, build="engine_rebuilt", options=("--format", "json"))
    sound, sparks = second.json["suspects"]
    assert sound["frames"][0]["offset"] != first["frames"][0]["offset"]
    assert (sound["id"], sound["first_run"], sparks["first_run"]) == (first["id"], 1, 2)
    assert stack_changes(plateau, 1, 2) == {"decode_sound": "faster", "spawn_sparks": "new"}
    assert "The leak in spawn_sparks (engine_rebuilt) is new." in report(plateau)[1]
    assert "New leak: spawn_sparks (engine_rebuilt)" in plateau("report", "--since", "1h").out

    assert soak_engine(plateau, 0, 0).status == 0
    assert stack_changes(plateau, 2, 3) == {"decode_sound": "fixed", "spawn_sparks": "fixed"}
    assert "Back again: last seen in run 2" in soak_engine(plateau, 8192, 0).out
    assert stack_changes(plateau, 1, 4) == {"decode_sound": "same"}


def test_a_leak_is_not_new_just_because_the_night_before_had_no_probe(plateau):
    soak_engine(plateau, 30000, 0, options=("--probe", "off"))
    assert "New:" not in soak_engine(plateau, 30000, 0).out
    assert stack_changes(plateau, 1, 2) == {"decode_sound": "unclear"}


def test_a_run_in_progress_has_a_report(plateau):
    running = plateau.start(*driven("leak 4096", "--hold", "2ms"))
    wait_for_cycles(plateau, 100)
    wait_until(lambda: report(plateau)[0]["suspects"], "a suspect")
    found, text, page = report(plateau)
    assert (found["run"]["end"], found["valid"]) == ("running", True)
    assert all("Valid so far: still running" in shown for shown in (text, page))
    assert [run["end"] for run in checked(
        plateau("report", "--since", "1h", "--format", "json"), "runs")["runs"]] == ["running"]
    assert plateau.query("SELECT 1 FROM summaries") == []
    running.terminate()
    assert checked(plateau.finish(running))["run"]["end"] == "stopped"


def test_marks_and_phases_of_a_scenario_are_shown(plateau):
    (plateau.folder / "night.lua").write_text("""
        function cycle(n)
          if n == 100 then mark("patch day") end
          phase("loading")
          target.send("load")
          target.expect("^done")
        end""")
    plateau("run", "--scenario", "night.lua", "--cycles", 300, "--", target("engine"), 8192, 0)
    found, text, page = report(plateau)
    assert [event["text"] for event in found["events"] if event["kind"] == "mark"] == ["patch day"]
    assert found["suspects"][0]["by_phase"][0]["name"] == "loading"
    assert all("patch day" in shown and "born in phase loading" in shown for shown in (text, page))
