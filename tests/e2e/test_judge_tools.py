"""plateau judge on what real tools wrote about programs with known leaks."""

import gzip
from pathlib import Path

import pytest

RECORDINGS = Path(__file__).parent.parent / "targets/import/recordings"
KIB_PER_S = 1024 * 3600


def judge(plateau, name, *options):
    return plateau("judge", "--format", "json", *options, *sorted(RECORDINGS.glob(name + ".gz")))


# The machine's memory includes its other work, and Go's profiles are sampled.
@pytest.mark.parametrize("name, options, lead, kib_per_s, tolerance", [
    ("top-de.txt", [], "RES (game", 1024, 0.03),
    ("pidstat-de.txt", [], "RSS (game", 1024, 0.03),
    ("vmrss-de.txt", [], "VmRSS", 1024, 0.03),
    ("sar-de.txt", [], "kbmemused", 102400, 0.1),
    ("free-de.txt", ["--interval", "1s"], "used (Speicher)", 102400, 0.1),
    ("vmstat.txt", [], "used (the fall in free + buff + cache)", 102400, 0.1),
    ("jstat-de.txt", [], "OU", 1000, 0.03),
    ("g1.log", [], "heap after GC", 1000, 0.03),
    ("z.log", [], "heap after GC", 1000, 0.03),
    ("parallel-de.log", [], "heap after GC", 1000, 0.05),
    ("g1-classes.log", [], "Metaspace", 660, 0.03),
    ("heaptrack.massif", [], "heap", 1024, 0.03),
    ("go/*.pb", [], "heap", 4096, 0.15),
    ("go/*.txt", ["--interval", "1s"], "heap", 4096, 0.15),
])
def test_the_leak_is_found_at_its_rate(plateau, name, options, lead, kib_per_s, tolerance):
    result = judge(plateau, name, *options)
    first, *others = result.json["series"]
    assert (result.status, first["verdict"]) == (1, "leak")
    assert first["name"].startswith("import/" + lead)
    assert first["rate_per_hour"] == pytest.approx(kib_per_s * KIB_PER_S, rel=tolerance)
    assert {series["verdict"] for series in others} <= {"bounded"}


@pytest.mark.parametrize("name, options", [
    ("g1-flat.log", []), ("jstat-flat.txt", ["--interval", "1s"]),
    ("g1-warm-up.log", []), ("top-de.txt", ["--column", "cache"])])
def test_a_level_program_passes(plateau, name, options):
    result = judge(plateau, name, *options)
    assert (result.status, result.json["verdict"]) == (0, "bounded")


@pytest.mark.parametrize("name", ["go/*.pb", "go/*.txt"])
def test_go_s_profiles_name_the_function(plateau, name):
    leaks = [s for s in judge(plateau, name).json["suspects"] if s["verdict"] == "leak"]
    assert [(s["function"], s["frames"][0]["line"]) for s in leaks] == [("main.loadLevel", 6)]


def test_a_vmstat_that_measures_nothing_does_not_pass(plateau):
    judge(plateau, "vmstat-4.0.2-de.txt", "--interval", "1s").assert_refused("never changes")


@pytest.mark.parametrize("kib_per_minute", [0, 1024])
def test_a_size_that_hides_growth_allows_a_leak_but_no_pass(plateau, kib_per_minute):
    log = plateau.folder / "top.txt"
    log.write_text("".join(
        f"top - 21:{minute:02}:00\nPID RES COMMAND\n7 1.2g browser\n"
        f"8 {200000 + kib_per_minute * minute} game\n" for minute in range(60)))
    result = plateau("judge", "--format", "json", log)
    if kib_per_minute:
        assert result.status == 1
        assert {series["name"]: series["verdict"] for series in result.json["series"]} == {
            "import/RES (game 8)": "leak", "import/RES (browser 7)": "undecided"}
    else:
        result.assert_refused("but found '1.2g'")


def test_a_pattern_reads_a_program_s_own_log(plateau):
    log = plateau.folder / "game.log.gz"
    log.write_bytes(gzip.compress("".join(
        f"21:{minute:02}:00 tick, the pool holds {900 + minute} blocks of 1 MiB\n"
        for minute in range(60)).encode()))
    plateau("judge", log).assert_refused("no label is known to be memory")
    result = plateau("judge", "--format", "json", "--pattern", r"holds (\d+)", "--unit", "MiB", log)
    assert result.status == 1
    assert result.json["series"][0]["rate_per_hour"] == pytest.approx(60 << 20)
