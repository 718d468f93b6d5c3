"""Whether growth is lost or held, and by what."""

import shutil
import subprocess

import pytest

from tests.support.harness import BUILD, PLATEAU, target, wait_until
from tests.support.puppet import driven, wait_for_cycles


def keep(ways, *options, program="keeper"):
    return driven(ways, *options, command=[target(program)])


def growing(result):
    return {s["function"]: s for s in result.json["suspects"]
            if s["verdict"] == "leak" or s["rule"] == "held"}


@pytest.mark.parametrize("program", ["keeper", "pdb/keeper"])
def test_every_kind_of_root_holds_and_the_rest_is_lost(plateau, program):
    result = plateau(*keep("finish heap tls committed fls fiber thread lose", "--cycles", 100,
                           program=program))
    found = growing(result)
    lost = found.pop("lose")
    assert (result.status, lost["verdict"]) == (1, "leak") and lost["lost_share"] >= 0.9
    assert {name: (s["rule"], s["lost_share"]) for name, s in found.items()} == dict.fromkeys(
        ["finish", "in_own_heap", "in_thread_local", "in_committed", "in_fiber_local", "in_fiber",
         "in_thread"], ("held", 0))
    assert [found[name]["holders"][0]["variable"] for name in ("finish", "in_own_heap")] \
        == ["g_finished", "g_branches"]
    if program == "keeper":  # Wine's dbghelp does not name virtual tables
        assert found["finish"]["type"] == "Voice"


def test_held_growth_is_undecided_until_it_passes_the_floor(plateau):
    result = plateau(*keep("finish heap", "--cycles", 100))
    assert result.status == 4 and "held by g_" in result.json["headline"]
    assert plateau(*keep("finish heap", "--cycles", 100, "--min-growth", "10KiB")).status == 1


def test_levels_are_blamed_for_the_heap_that_grows(plateau):
    result = plateau(*keep("{}", "--each", "heap,none", "--cycles", 100))
    assert {level["name"]: level["bytes_per_cycle"] for level in result.json["levels"]} \
        == {"heap": pytest.approx(312, rel=0.02), "none": pytest.approx(0, abs=1)}


def test_process_over_the_limit_is_left_out_with_a_note(plateau):
    result = plateau(*keep("finish", "--cycles", 100, "--holders-limit", "1KiB"))
    assert (result.status, growing(result)["finish"]["lost_share"]) == (1, None)
    assert any("more than --holders-limit" in event["text"] for event in result.json["events"])


def test_target_goes_on_after_its_marker_has_died(plateau):
    folder = plateau.folder / "installed"
    folder.mkdir()
    shutil.copy(PLATEAU, folder)
    shutil.copy(target("dying_marker"), folder / "plateau-holders.exe")
    for file in [*BUILD.glob("*.dll"), *BUILD.glob("plateau-*.exe")]:
        if not (folder / file.name).exists():
            (folder / file.name).symlink_to(file)
    run = plateau.spawn(folder / PLATEAU.name, *keep("none", "--hold", "5ms", "--holders", "off"),
                        stdout=subprocess.PIPE)
    wait_for_cycles(plateau, 1)
    assert plateau("snapshot", "--holders").status == 0
    wait_until(lambda: plateau.query("SELECT 1 FROM events WHERE text LIKE '%holders% failed%'"))
    assert (plateau.folder / "paused").read_text() == "1"
    wait_for_cycles(plateau, plateau.query("SELECT cycles FROM runs")[0][0] + 200)
    plateau("stop")
    assert plateau.finish(run).json["run"]["end"] == "stopped"


def test_busy_threads_go_on_after_a_mark(plateau):
    run = plateau.start("run", "--format", "json", "--send", "work", "--expect", "^done",
                        "--holders", "off", "--", target("stress"))
    wait_for_cycles(plateau, 1)
    assert plateau("snapshot", "--holders").status == 0
    wait_until(lambda: plateau.query("SELECT 1 FROM marks"))
    wait_for_cycles(plateau, plateau.query("SELECT cycles FROM runs")[0][0] + 2)
    plateau("stop")
    assert plateau.finish(run).json["run"]["end"] == "stopped"
