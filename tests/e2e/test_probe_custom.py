"""plateau.h and pix3.h."""

import csv
import subprocess

import pytest

from tests.support.actor import (ACTOR, MIB, SETTLE, assert_changes, blind_spots, live_stacks,
                                 perform)
from tests.support.harness import ROOT, target

NAMED = ["name_pool"]


def listed_blocks(plateau, heap):
    listing = plateau("export", "--format", "blocks", "--heap", heap)
    return list(csv.DictReader(listing.out.splitlines()))


def test_counters_and_surviving_blocks(plateau):
    steps = [("take 0", 100), ("take 1", 100), ("take 2", 100), ("take 3", 100), ("give 0", -100),
             ("give_unsized 1", -100), ("give_30_bytes 2", -30)]
    seen = assert_changes(plateau, "heap/pool", steps, at_start=NAMED)
    assert seen.heap("pool").items() >= {"bytes": 170, "blocks": 2, "peak_bytes": 400,
                                         "allocations": 4, "frees": 2}.items()
    assert seen.blind_spots == []
    blocks = listed_blocks(plateau, "pool")
    assert [(b["size"], b["unfreed_size"], b["metadata"], b["level"], b["function"])
            for b in blocks] == [("100", "70", "1002", "take 2", "act_take"),
                                 ("100", "100", "1003", "take 3", "act_take")]
    assert int(blocks[1]["address"], 16) - int(blocks[0]["address"], 16) == 100
    assert blocks[0]["thread"] == blocks[0]["pid"]
    assert 0 <= float(blocks[0]["time_s"]) <= seen.result.json["run"]["duration_s"]


def test_unmatched_and_late_frees_are_counted(plateau):
    """The second `take` is another thread's, ahead of the report of the first block's free."""
    steps = [("give 5", 0), ("take 0", 100), ("take 0", 0), ("give 0", 0), ("give 0", -100),
             ("give 0", 0)]
    seen = assert_changes(plateau, "heap/pool", steps, at_start=NAMED)
    assert (seen.heap("pool")["unmatched_frees"], seen.heap("pool")["late_frees"]) == (2, 1)
    seen.assert_told("heap/pool", "matched no live block")


def test_reset_empties_one_heap(plateau):
    steps = [("take_many 5000", 5000), ("take_nameless 0", 0), ("reset", -5000), ("take 0", 100)]
    seen = assert_changes(plateau, "heap/pool", steps, at_start=NAMED)
    assert seen.values("heap/custom-7") == [100] * 3
    assert [size for size, _, _ in live_stacks(plateau, "pool")] == [100]


def test_names_cannot_pass_for_other_series(plateau):
    seen = perform(plateau, ["name_badly"])
    names = {series["name"] for series in seen.result.json["series"]}
    assert "heap/custom-malloc" in names and not any("\n" in name for name in names)
    assert seen.changes("heap/malloc") == [0]


def test_pool_carved_from_malloc_is_not_counted_twice(plateau):
    seen = perform(plateau, SETTLE, at_start=[*NAMED, "carve_from_malloc 8"])
    assert seen.values("heap/pool")[-1] == 8 * MIB
    for series, mib in {"heap/malloc": 8, "library/actor": 8, "ledger/malloc": 8,
                        "process/private": 8, "ledger/unexplained": 0}.items():
        assert seen.values(series)[-1] / MIB == pytest.approx(mib, abs=0.5), series


def test_budget_is_broken_between_two_readings(plateau):
    seen = perform(plateau, ["spike 5", "spike 6", *SETTLE], at_start=[*NAMED, "budget 500"],
                   end="budget")
    found = seen.result.json
    assert (seen.result.status, max(seen.values("heap/pool"))) == (1, 0)
    assert [(alert["kind"], alert["series"]) for alert in found["alerts"]][0] == \
        ("budget", "heap/pool")


@pytest.mark.parametrize("acts", [["spike 5", "budget 0", "take_many 9000", "rest"],
                                  ["take_many 500", "reset", "budget 100", "take 0"]],
                         ids=["lifted", "lowered"])
def test_budget_that_was_always_met_does_not_fail(plateau, acts):
    assert not perform(plateau, acts, at_start=[*NAMED, "budget 500"]).result.json["over_budget"]


def test_abort_comes_at_the_offending_allocation(plateau):
    result = plateau("run", "--abort-over-budget", "--format", "json", "--", "sh", "-c",
                     'ulimit -c 0; exec "$0" name_pool "budget 500" "spike 50" >said', ACTOR)
    assert (result.status, result.json["run"]["end"]) == (1, "budget")
    assert (plateau.folder / "said").read_text().splitlines()[-1] == "took 5"


def test_gauge(plateau):
    seen = perform(plateau, ["gauge 12", "rest", f"gauge {-2 ** 40}"])
    assert seen.values("gauge/actors") == [12, 12, -2 ** 40]
    assert not seen.result.series("gauge/actors")["decides"]


def test_target_drives_itself(plateau):
    result = plateau("run", "--cycles", 200, "--format", "json", "--", ACTOR, "play 1000")
    assert (result.status, result.json["run"]["cycles"]) == (1, 200)
    assert {level["name"]: level["bytes_per_cycle"] for level in result.json["levels"]} == \
        pytest.approx({"swamp": 1000, "town": 0}, abs=50)
    assert result.json["suspects"][0]["frames"][0]["function"] == "act_play"


def test_pix_events(plateau):
    assert_changes(plateau, "heap/custom-9", [("pix_take 1", 100), ("pix_give 0", -100)],
                   at_start=["pix_take 0"])
    block, = listed_blocks(plateau, "custom-9")
    assert (block["metadata"], block["function"]) == (str(2 ** 64 - 1), "act_pix_take")


def test_calls_do_nothing_without_the_probe(plateau):
    acts = ["name_pool", "budget 1", "take 0", "give 1", "reset", "gauge 1", "play 3"]
    assert plateau.spawn(ACTOR, *acts, stdout=subprocess.DEVNULL).wait() == 0


@pytest.mark.parametrize("leak", [False, True])
def test_example_routes_sqlite_into_a_heap(plateau, leak):
    result = plateau("run", "--cycles", 300, "--format", "json", "--", target("sqlite_heap"),
                     *["--leak"] * leak)
    heap = result.series("heap/sqlite")
    assert (result.status, heap["verdict"]) == ((1, "leak") if leak else (0, "bounded"))
    assert heap["first"] == result.series("gauge/sqlite_memory_used")["first"]
    assert blind_spots(result) == []
    held = sum(size for size, _, stack in live_stacks(plateau, "sqlite") if "count_scores" in stack)
    assert (held > 300 * 1000) == leak


EVERY_CALL = """
#include <pix3.h>
int main(void)
{
    static char block[8];
    plateau_heap_name(1, "pool");
    plateau_heap_budget(1, 100);
    plateau_record_alloc(1, block, 8, 0);
    plateau_record_free(1, block, 8, 0);
    plateau_heap_reset(1);
    PIXRecordMemoryAllocationEvent(1, block, 5, 0);
    PIXRecordMemoryFreeEvent(1, block, 2, 0);
    plateau_gauge("actors", 1);
    plateau_cycle("town");
    return 0;
}
"""
STRICT = "-Werror -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wcast-qual -Wundef"


def build(folder, compiler):
    (folder / "game.c").write_text(EVERY_CALL)
    subprocess.run([*compiler.split(), *STRICT.split(), "-I", ROOT / "probes/include", "game.c",
                    "-o", "game"], cwd=folder, check=True)
    return folder / "game"


@pytest.mark.parametrize("compiler, pix_bytes", [
    ("cc -std=c89 -O2 -Wstrict-prototypes -Wdeclaration-after-statement -DUSE_PIX", 3),
    ("cc -std=c11 -fno-pie -no-pie -DUSE_PIX", 3),
    ("cc -D_DEBUG", 3), ("cc -DPROFILE", 3), ("c++ -DPROFILE_BUILD", 3), ("cc -DDBG=0", 0),
    ("c++ -std=c++98 -Wold-style-cast -fvisibility=hidden", 0),
    ("c++ -std=c++20 -O2 -fno-pie -no-pie -Wold-style-cast -Wzero-as-null-pointer-constant", 0),
])
def test_header_builds_strictly_and_reports(plateau, compiler, pix_bytes):
    game = build(plateau.folder, compiler)
    assert plateau.spawn(game).wait() == 0
    result = plateau("run", "--format", "json", "--", game)
    assert (result.json["run"]["cycles"], result.series("heap/pool")["last"]) == (1, pix_bytes)


def test_disabled_header_leaves_nothing(tmp_path):
    game = build(tmp_path, "cc -O1 -DUSE_PIX -DPLATEAU_DISABLE").read_bytes()
    assert not any(trace in game for trace in (b"plateau_", b"dlsym", b"actors"))


@pytest.mark.parametrize("options, end", [([], "budget"), (["--warn-over-budget"], "completed")])
def test_a_spike_between_two_readings_breaks_a_budget(plateau, options, end):
    found = perform(plateau, ["name_pool", "budget 1000", "blip 2000", "rest"], *options,
                    end=end).result.json
    assert (found["over_budget"], found["alerts"][0]["state"]) == (True, "firing")
    assert "back under" not in found["headline"]
