"""Generated targets whose truth is known: a pass must be earned, and an alarm must be right."""

import os
from pathlib import Path

import pytest

from tests.bench.verdict import generated, score
from tests.bench.verdict.generated import MIB, Leak, Target
from tests.support.harness import SANITIZED

CACHE = f"cache,{4 * MIB},0.3"


def soak(tmp_path, leak, *habits, cycles=300):
    return Target(1, cycles, True, habits, leak).soak(tmp_path / "run.db")


def errors(outcomes, kind):
    figure = score.ERRORS[kind]
    among = [outcome for outcome in outcomes if figure.among(outcome)]
    wrong = [outcome.name for outcome in among if figure.counts(outcome)]
    print(f"{kind}: {len(wrong)} of {len(among)}", *wrong, sep="\n  ")
    return len(wrong) / len(among)


def assert_error_rates(outcomes):
    allowed = {"Leaks passed": 0, "Leaks not found": 0.05, "False alarms": 0.01,
               "Healthy not passed": 0.1}
    assert [kind for kind, most in allowed.items() if errors(outcomes, kind) > most] == []


@pytest.mark.skipif(SANITIZED, reason="the cases below run the same code")
def test_random_targets(tmp_path):
    targets = [generated.plan(seed, seed % 5 < 3, True) for seed in range(30)]
    outcomes = score.score_targets(tmp_path, targets)
    assert errors(outcomes, "Leaks passed") == errors(outcomes, "False alarms") == 0
    assert errors(outcomes, "Leaks not found") <= 0.25
    assert errors(outcomes, "Healthy not passed") <= 0.25


@pytest.mark.long
def test_a_thousand_random_targets(tmp_path):
    assert_error_rates(score.score_targets(tmp_path, generated.plan_mixed(range(10_000, 11_000))))


@pytest.mark.long
def test_a_leak_of_twice_the_sensitivity_does_not_pass(tmp_path):
    hosts = [generated.plan(seed, False, True) for seed in range(20_000, 20_300)]
    assert errors(score.plant_twice_the_sensitivity(tmp_path, hosts), "Leaks passed") <= 0.01


@pytest.mark.parametrize("what", ["resize", "copy", "vector"])
def test_a_buffer_that_moves_between_callers_keeps_counting(tmp_path, what):
    assert soak(tmp_path, Leak(what, 6 * MIB, callers=2))["verdict"] == "leak"


def test_rare_losses_of_many_callers_do_not_hide_in_a_heap_that_drains(tmp_path):
    report = soak(tmp_path, Leak("blocks", 3 * MIB, every=75, callers=32), f"draining,{MIB},0.5",
                  f"capped_vector,{2 * MIB},0.3", cycles=301)
    assert report["verdict"] != "bounded"


def test_growth_past_the_probe_is_not_excused_by_a_level_heap(tmp_path):
    report = soak(tmp_path, Leak("blocks", 20 * MIB, route="raw"), CACHE)
    assert (report["verdict"], report["lead"]) == ("leak", "process/private")


@pytest.mark.parametrize("leak", [Leak("blocks", 24 * MIB, start=0.94),
                                  Leak("descriptors", 300, every=90),
                                  Leak("doubling", 4.5 * MIB, every=75, route="mmap"),
                                  Leak("doubling", 4637161, every=76, route="mmap"),
                                  Leak("pool", 3 * MIB, start=0.1, every=90)], ids=str)
def test_growth_too_late_or_rare_to_prove_does_not_pass(tmp_path, leak):
    assert soak(tmp_path, leak)["verdict"] != "bounded"


@pytest.mark.parametrize("what", ["tripling", "quadrupling"])
@pytest.mark.parametrize("cycles", [150, 240, 330])
def test_a_table_that_grows_by_a_large_factor_does_not_pass(tmp_path, what, cycles):
    assert soak(tmp_path, Leak(what, cycles * 20_000), cycles=cycles)["verdict"] != "bounded"


@pytest.mark.parametrize("habit", ["hand_over", "moving_buffer", "rebuilt_table"])
def test_memory_that_only_changes_hands_is_bounded(tmp_path, habit):
    assert soak(tmp_path, None, f"{habit},{4 * MIB},0.5")["verdict"] == "bounded"


@pytest.mark.parametrize("habit", ["few_chunks", "evicts_preloaded", "moves_to_mappings",
                                   "daemon_refresh"])
def test_growth_that_displaces_as_much_is_undecided(tmp_path, habit):
    report = soak(tmp_path, None, f"{habit},{48 * MIB},0")
    assert report["verdict"] == "undecided"
    assert "displaces" in [suspect["rule"] for suspect in report["suspects"]]


def test_more_blocks_of_the_same_bytes_are_no_leak(tmp_path):
    assert soak(tmp_path, None, f"finer_pieces,{4 * MIB},0")["verdict"] != "leak"


@pytest.mark.parametrize("seed", [2, 7, 37])
def test_a_queue_of_unequal_frames_that_happens_to_rise_is_no_leak(tmp_path, seed):
    report = Target(seed, 300, True, (f"replay,{48 * MIB},0.33",), None).soak(tmp_path / "run.db")
    assert report["verdict"] != "leak"


@pytest.mark.parametrize("seed", range(1, 7))
@pytest.mark.parametrize("leak", [Leak("creeping_limit", 3.7 * MIB), Leak("short_queue", 7 * MIB)],
                         ids=str)
def test_a_rising_count_of_unequal_blocks_does_not_pass(tmp_path, leak, seed):
    assert Target(seed, 300, True, (), leak).soak(tmp_path / "run.db")["verdict"] != "bounded"


@pytest.mark.parametrize("seed, mib", [(6, 4), (6, 5), (1, 6)])
def test_a_short_queue_that_lengthens_is_not_cleared_as_turnover(tmp_path, seed, mib):
    target = Target(seed, 200, True, (), Leak("short_queue", mib * MIB))
    assert target.soak(tmp_path / "run.db")["verdict"] != "bounded"


@pytest.mark.parametrize("mib, cycles", [(7, 300), (5, 200)])
def test_equal_blocks_that_leak_in_number_are_not_put_down_to_chance(tmp_path, mib, cycles):
    assert soak(tmp_path, Leak("stuck_requests", mib * MIB), cycles=cycles)["verdict"] == "leak"


def test_files_that_are_lost_as_a_pool_of_another_type_shrinks_do_not_pass(tmp_path):
    assert soak(tmp_path, Leak("descriptors_for_pool", 60))["verdict"] != "bounded"


def may_follow_map_files():
    return os.path.exists(next(Path("/proc/self/map_files").iterdir()))


def test_shared_memory_that_workers_leave_behind_is_found_or_said_to_be_unseen(tmp_path):
    report = soak(tmp_path, Leak("shared_by_workers", 12 * MIB))
    if may_follow_map_files():
        assert (report["verdict"], report["lead"]) == ("leak", "process/shared-mapped")
    else:
        assert report["sensitivity"]["unseen_bytes"] == pytest.approx(64 * MIB, rel=0.05)


def test_room_that_a_draining_heap_leaves_is_no_leak(tmp_path):
    habits = (f"capped_vector,{7 * MIB},0.3", f"draining,{3.5 * MIB},0.55",
              f"late_subsystem,{3 * MIB},0.17")
    assert soak(tmp_path, None, *habits, cycles=322)["verdict"] == "bounded"


def test_a_leak_in_recycled_workers_is_named_and_contained(tmp_path):
    report = soak(tmp_path, None, f"recycled_worker,{4 * MIB},0.15")
    named = [(s["function"], s["contained"]) for s in report["suspects"] if s["verdict"] == "leak"]
    assert (report["verdict"], named) == ("bounded", [("serve_and_lose", True)])
    assert "serve_and_lose" in report["headline"]


def test_what_a_recycled_worker_has_just_lost_leaves_no_doubt(tmp_path):
    report = soak(tmp_path, None, f"recycled_worker,{10 * MIB},0.53", cycles=153)
    assert report["verdict"] == "bounded"


def test_a_few_cycles_clear_neither_a_stack_nor_the_run(tmp_path):
    report = soak(tmp_path, Leak("blocks", 20 * MIB), CACHE, cycles=7)
    assert report["verdict"] == "undecided"
    assert {suspect["verdict"] for suspect in report["suspects"]} == {"undecided"}


@pytest.mark.parametrize("cycles", [11, 12, 13, 14])
def test_no_run_is_too_short_to_doubt_a_small_steady_leak(tmp_path, cycles):
    assert soak(tmp_path, Leak("resize", 400 * cycles), cycles=cycles)["verdict"] != "bounded"


def test_a_pass_says_how_much_it_did_not_see_into(tmp_path):
    report = soak(tmp_path, None, f"late_subsystem,{32 * MIB},0")
    assert report["verdict"] == "bounded"
    assert report["sensitivity"]["unseen_bytes"] == pytest.approx(32 * MIB, rel=0.02)
    assert "32 MiB is in large blocks that were not seen into" in report["headline"]
