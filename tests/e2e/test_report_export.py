"""A run's data for other tools."""

import csv
import io
import subprocess

import pytest

from tests.support.harness import SERVERS
from tests.support.reports import KIB, judge, simulate, soak_game


def pprof(plateau, *options):
    tool, = SERVERS.glob("usr/lib/go-*/pkg/tool/*/pprof")
    return subprocess.run([tool, *options, "-unit=B", plateau.folder / "profile.pb.gz"], check=True,
                          capture_output=True, text=True).stdout


def folded(plateau, *options):
    lines = plateau("export", "--format", "folded", *options).out.splitlines()
    return [(stack.split(";"), int(size)) for stack, size in (s.rsplit(" ", 1) for s in lines)]


def test_profiles_show_the_leaking_function(plateau):
    leak = soak_game(plateau, "--format", "json").json["suspects"][0]
    live = [(frames, size) for frames, size in folded(plateau) if "plant_tree" in frames]
    assert sum(size for _, size in live) >= leak["bytes"] > 10000 * KIB
    frames = live[0][0]
    assert frames[0] == "heap/malloc" and frames.index("main") < frames.index("plant_tree")
    grown = folded(plateau, "--grown", "--heap", "malloc")
    frames, size = max(grown, key=lambda entry: entry[1])
    assert "plant_tree" in frames and size < leak["bytes"]

    exported = plateau("export", "--format", "pprof", "--grown", "--heap", "heap/malloc",
                       "--output", "profile.pb.gz")
    assert (exported.status, exported.out) == (0, "")
    top = pprof(plateau, "-top", "-lines")
    assert "File: sample-game" in top and "Type: inuse_space" in top
    assert f"of {sum(size for _, size in grown)}B total" in top
    first_row = top.split("cum%\n")[1].splitlines()[0]
    assert "plant_tree" in first_row and "foliage.c:" in first_row


def test_csv_holds_every_reading_and_leaves_gaps_empty(plateau):
    simulate(plateau)
    rows = list(csv.DictReader(io.StringIO(plateau("export", "--format", "csv").out)))
    for series in ("heap/malloc", "process/fds", "ledger/slack"):
        assert [(float(row["time_s"]), int(row[series])) for row in rows if row[series]] == (
            plateau.query("SELECT time_s, value FROM readings WHERE series = ? ORDER BY 1", series))
    assert [(int(row["cycle"]), row["level"]) for row in rows if row["ends_cycle"] == "1"] == (
        plateau.query("SELECT number, level FROM cycles"))


def test_exported_csv_is_judged_like_its_run(plateau):
    simulate(plateau)
    plateau("export", "--heap", "malloc", "--output", "heap.csv")
    again = plateau("judge", "heap.csv", "--unit", "B", "--format", "json").json["series"]
    stored = plateau("report", "--format", "json").series("heap/malloc")
    assert [series["verdict"] for series in again] == ["leak"]
    assert again[0]["rate_per_hour"] == pytest.approx(stored["rate_per_hour"], rel=0.1)


def test_what_cannot_be_exported_is_refused(plateau):
    judge(plateau)
    size = plateau.db.stat().st_size
    plateau("export", "--format", "xlsx").assert_refused("xlsx", "pprof")
    plateau("export", "--format", "pprof", "--output", "p.gz").assert_refused("no call stacks")
    plateau("export", "--heap", "textures").assert_refused("no heap 'textures'", "rss_bytes")
    plateau("export", "--grown").assert_refused("--grown")
    plateau("export", "--output", "./plateau.db").assert_refused("it is the database")
    plateau("export", "--output", "/dev/full").assert_refused("No space left")
    assert plateau.db.stat().st_size == size and not (plateau.folder / "p.gz").exists()
