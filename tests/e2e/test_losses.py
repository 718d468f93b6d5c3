"""Lost blocks count as evidence by themselves, whatever comes and goes around them."""

import pytest

from tests.support.planted import functions, named, planted


@pytest.mark.parametrize("behaviour, seed, function, per_cycle", [
    *(("batches", seed, "queue_commands", 20 * 4096 / 8) for seed in (2, 3, 5)),
    ("missed-free", 1, "replace_rows", 2016 / 10), ("beneath-drain", 1, "drop_frame", 3000)])
def test_a_loss_that_the_curve_hides_is_named(plateau, behaviour, seed, function, per_cycle):
    result = plateau(*planted(behaviour, "--env", f"PLANTED_SEED={seed}"))
    assert (result.status, functions(result)) == (1, [function])
    assert named(result)[0]["rate_per_cycle"] == pytest.approx(per_cycle, rel=0.35)


@pytest.mark.parametrize("behaviour", ["two-spells", "early-bursts", "busy-descriptors",
                                       "late-descriptors", "busy-threads", "reserved-log"])
def test_what_is_left_behind_late_does_not_pass(plateau, behaviour):
    assert plateau(*planted(behaviour)).status in (1, 4)


def test_blocks_whose_pointers_are_hidden_are_no_leak(plateau):
    assert plateau(*planted("inverted-pointers evicting-cache")).status == 0
    assert plateau.query("SELECT sum(blocks) > 390 FROM losses") == [(1,)]


@pytest.mark.parametrize("behaviour", ["two-generations", "large-then-small", "hidden-pool"])
def test_a_cache_that_has_not_shown_its_bound_is_undecided(plateau, behaviour):
    assert plateau(*planted(behaviour)).status == 4


@pytest.mark.parametrize("seed", [10, 12])
def test_buffers_that_grow_ever_more_seldom_are_no_leak(plateau, seed):
    assert plateau(*planted("high-water-slots", "--env", f"PLANTED_SEED={seed}")).status in (0, 4)
