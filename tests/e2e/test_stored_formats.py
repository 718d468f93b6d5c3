"""A database of each released format opens whole. The files in tests/fixtures never change."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.harness import PLATEAU, ROOT
from tests.support.puppet import driven

FORMAT_1 = ROOT / "tests/fixtures/format-1.db"
FORMAT_2 = ROOT / "tests/fixtures/format-2.db"


@pytest.fixture
def format_1(plateau):
    shutil.copy(FORMAT_1, plateau.db)
    return plateau


def report(plateau, run):
    return plateau("report", run, "--format", "json").json


def test_every_run_keeps_its_verdict(format_1):
    listed = format_1("list", "--format", "json").json["runs"]
    runs = [report(format_1, run["id"]) for run in listed]
    assert [(r["run"]["name"], r["run"]["end"], r["run"]["cycles"], r["verdict"])
            for r in runs] == [
        ("old", "completed", 30, "bounded"), ("arena", "completed", 90, "leak"),
        ("crashing", "crashed", 19, "undecided"), ("service", "completed", 0, "leak")]


def test_stacks_levels_and_alerts_are_there(format_1):
    arena = report(format_1, "arena")
    suspect, level = arena["suspects"][0], arena["levels"][0]
    assert (suspect["frames"][0]["function"], suspect["frames"][0]["line"]) == ("plant_tree", 7)
    assert (suspect["blocks"], suspect["by_phase"][0]["name"]) == (28, "load")
    assert (level["name"], level["bytes_per_cycle"]) == ("swamp", 4096)
    assert [alert["kind"] for alert in arena["alerts"]] == ["growth"]
    assert report(format_1, "service")["suspects"][0]["id"] == "BackTrace1AF07D30"
    assert "plant_tree" in format_1("diff", "--run", "arena", "middle", "last").out
    blocks = format_1("export", "arena", "--format", "blocks", "--heap", "actors")
    assert len(blocks.out.splitlines()) == 1 + 8


def test_every_reading_is_there_after_a_new_run_is_added(format_1):
    readings = "SELECT run_id, series, time_s, value FROM readings WHERE run_id < 5 ORDER BY 1,2,3"
    with closing(sqlite3.connect(f"{FORMAT_1.as_uri()}?immutable=1", uri=True)) as original:
        before = original.execute(readings).fetchall()
    assert format_1(*driven("leak 1", "--cycles", 3)).json["run"]["id"] == 5
    assert before and format_1.query(readings) == before


def test_a_stored_script_replays(format_1):
    echo = "while read line; do echo loaded; done"
    again = format_1("run", "--replay", "arena", "--format", "json", "--", "sh", "-c", echo).json
    assert {level["name"]: level["cycles"] for level in again["levels"]} == {
        "swamp": 28, "town": 26, "keep": 36}


def test_a_file_that_may_only_be_read_is_read_and_left_as_it_is(format_1):
    format_1.db.chmod(0o444)
    # Root may write to any file, until it gives that right up.
    lesser = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    done = format_1.finish(format_1.spawn(*lesser, PLATEAU, "report", "arena", "--format", "json",
                                          stdout=subprocess.PIPE, stderr=subprocess.PIPE))
    assert done.json["suspects"][0]["function"] == "plant_tree"
    assert format_1.db.read_bytes() == FORMAT_1.read_bytes()


def test_format_2_keeps_holders_roles_crashes_and_the_lives_of_leaks(plateau):
    shutil.copy(FORMAT_2, plateau.db)
    both, mended, bots, quests = (report(plateau, run) for run in (1, 2, 3, 4))
    held, lost = both["suspects"]
    assert held["holders"][0]["path"] == "g_decals.first -> decal"
    assert lost["function"] == "plant_tree" and lost["lost_share"] > 0.9
    assert mended["run"]["revision"] == "e4f5a6b"
    assert "Fixed: the leak in plant_tree" in plateau("report", 2).out
    assert [role["name"] for role in bots["roles"]] == ["server", "bot"]
    assert "file /srv/soak/game.c" in [suspect["type"] for suspect in bots["suspects"]]
    assert any("SIGSEGV" in event["text"] for event in bots["events"])
    assert (quests["suspects"][0]["heap"], quests["suspects"][0]["function"]) == ("lua", "remember")
