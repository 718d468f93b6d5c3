"""Hot call sites are not walked each time, and their leaks are named all the same."""

import pytest

from tests.support.actor import live_stacks, soak
from tests.support.planted import named

CYCLES = 300


@pytest.mark.parametrize("act, function, lost", [
    ("lose_a_thousandth 1", "hot", 20 * CYCLES),
    ("lose_every 1", "rare", CYCLES),
    ("lose_every 10", "rare", CYCLES // 10),
    ("lose_from 150", "rare", CYCLES - 150),
])
def test_leak_at_a_hot_site(plateau, act, function, lost):
    result = soak(plateau, act, cycles=CYCLES)
    suspect, = named(result)
    assert (result.status, suspect["function"]) == (1, function)
    assert 0.9 * lost <= suspect["blocks"] < lost
    counted = [blocks for _, blocks, stack in live_stacks(plateau) if stack[:1] == ["xmalloc"]]
    assert sum(counted) == lost


@pytest.mark.parametrize("act", ["lose_a_thousandth 0", "refresh_cache 20", "refresh_cache 400"])
def test_healthy_hot_site(plateau, act):
    result = soak(plateau, act, cycles=CYCLES)
    assert (result.status, named(result)) == (0, [])


def test_a_buffer_that_grows_at_a_hot_site_keeps_its_callers(plateau):
    suspect, = named(soak(plateau, "append_often", cycles=150))
    assert suspect["function"] == "act_append_often"


def test_every_stack_is_walked_on_request(plateau):
    plateau.env["PLATEAU_PROBE"] = "full"
    suspect, = named(soak(plateau, "lose_every 1", cycles=100))
    assert suspect["blocks"] == 100


def test_suppression_reaches_a_distant_caller(plateau):
    (plateau.folder / "known").write_text("leak:act_leak_deep_down\n")
    assert soak(plateau, "leak_deep_down 200").status == 1
    assert soak(plateau, "leak_deep_down 200", "--suppress", "known").status == 0
