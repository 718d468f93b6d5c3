"""Which level and which phase leak, and whether growth follows cycles or time."""

import pytest

from tests.support.harness import target

LEAK = 61440
PRELUDE = """
local maps = { "town", "swamp", "keep", "mine" }
local function tell(line) target.send(line) target.expect("^ok") end
local function load_any()
  local map = maps[math.random(#maps)]
  level(map)
  tell("load " .. map)
end
"""
FIXED_ORDER = "--send", "load {}", "--expect", "^ok", "--each", "town,swamp,keep,mine"


def script(plateau, cycle):
    (plateau.folder / "tour.lua").write_text(f"{PRELUDE} function cycle(n) {cycle} end")
    return "--scenario", "tour.lua", "--seed", 1


def in_order(plateau, order):
    return FIXED_ORDER if order == "fixed" else script(plateau, "load_any()")


def soak(plateau, *words, leak="swamp", size=LEAK, cache=0, drives=(), cycles=300):
    return plateau("run", *words, "--cycles", cycles, "--format", "json", "--",
                   target("level-tour"), leak, size, cache, *drives)


def assert_swamp_alone(result):
    assert (result.status, result.json["verdict"]) == (1, "leak"), result
    swamp, *others = result.json["levels"]
    assert (swamp["name"], swamp["leaks"]) == ("swamp", True), result.json["levels"]
    assert swamp["bytes_per_cycle"] == pytest.approx(LEAK, rel=0.1)
    assert len(others) == 3
    for level in others:
        assert not level["leaks"]
        assert abs(level["bytes_per_cycle"]) < 0.1 * LEAK


def blamed(result):
    return [level["name"] for level in result.json["levels"] if level["leaks"]]


@pytest.mark.parametrize("cache", [0, 60], ids=["no cache", "cache fills"])
@pytest.mark.parametrize("order, probe", [
    ("random", "off"), ("random", "counts"), ("random", "stacks"), ("fixed", "stacks")])
def test_one_leaking_level_of_four_unequal_ones(plateau, order, probe, cache):
    assert_swamp_alone(soak(plateau, *in_order(plateau, order), "--probe", probe, cache=cache))
    assert "per load of swamp" in plateau("report").out


@pytest.mark.parametrize("order", ["random", "fixed"])
def test_births_see_past_a_cache_that_fills_for_most_of_the_run(plateau, order):
    assert_swamp_alone(soak(plateau, *in_order(plateau, order), cache=210))


def test_fixed_order_without_stacks_does_not_blame_the_largest_level(plateau):
    result = soak(plateau, *FIXED_ORDER, "--probe", "counts")
    assert (result.status, blamed(result)) == (1, [])
    assert [level["bytes_per_cycle"] for level in result.json["levels"]] == [None] * 4
    assert "fixed order" in plateau("report").out


@pytest.mark.parametrize("order", ["random", "fixed"])
def test_a_target_that_drives_itself_names_its_levels(plateau, order):
    assert_swamp_alone(soak(plateau, drives=[order]))


@pytest.mark.parametrize("order", ["random", "fixed"])
def test_unequal_levels_and_a_full_cache_are_bounded(plateau, order):
    result = soak(plateau, *in_order(plateau, order), leak="none", cache=40)
    assert (result.status, blamed(result)) == (0, [])
    assert [level["bytes_per_cycle"] for level in result.json["levels"]] == [0] * 4


def test_one_level_over_budget_is_not_an_alert_for_each_load(plateau):
    result = soak(plateau, *FIXED_ORDER, "--budget", "heap/malloc=1MiB", "--warn-over-budget",
                  leak="none")
    states = [alert["state"] for alert in result.json["alerts"]]
    assert states == (["firing", "resolved"] * 8)[:len(states)] and states


def test_growth_that_is_no_confirmed_leak_blames_no_level(plateau):
    result = soak(plateau, *in_order(plateau, "random"), "--probe", "counts",
                  "--ceiling", "heap/malloc=1G", "--ceiling", "process/private=1G", leak="none",
                  cache=1000, cycles=100)
    assert (result.json["verdict"], blamed(result)) == ("undecided", [])
    assert [level["bytes_per_cycle"] for level in result.json["levels"]] == [100000] * 4


@pytest.mark.parametrize("phase", ["load", "play"])
def test_a_leak_in_play_is_told_from_one_in_loading(plateau, phase):
    words = script(plateau, 'phase("load") load_any() phase("play") tell("play")')
    suspect = soak(plateau, *words, leak=phase).json["suspects"][0]
    assert suspect["frames"][0]["function"] == "spawn_actor"
    most = suspect["by_phase"][0]
    assert (most["name"], most["bytes"]) == (phase, pytest.approx(suspect["bytes"], rel=0.01))


@pytest.mark.parametrize("leak, size, follows", [("clock", 2000, "time"), ("load", LEAK, "cycles")])
@pytest.mark.parametrize("cycle", [
    'load_any() sleep(math.random(0, 1) * 0.06) tell("wait")',
    'if n % 2 == 0 then idle("60ms") tell("wait") else load_any() end',
], ids=["uneven", "idle"])
def test_growth_follows_cycles_or_time(plateau, cycle, leak, size, follows):
    result = soak(plateau, *script(plateau, cycle), "--probe", "counts", leak=leak, size=size,
                  cycles=100)
    assert (result.status, result.json["growth_follows"]) == (1, follows)
