"""Whether growth is lost or held, by what, and what the verdict makes of that."""

import signal
import subprocess

import pytest

from tests.support.harness import ROOT, SANITIZED, target, wait_until
from tests.support.planted import named, planted

KEEPER = target("keeper")
HELD = {"add_material": "g_registry.materials", "spawn_monster": "world()::instance.entities",
        "name_entity": "world()::instance.names", "listen": "ui::bus.listeners",
        "subscribe": "ui::bus.callbacks", "log_command": "main()::session.history",
        "chat": "g_chat", "keep_scratch": "t_scratch"}


def keep(ways, *options, cycles=100):
    return planted(ways, *options, program=KEEPER, cycles=cycles)


def growing(result):
    """By function, of which each must have one."""
    suspects = [s for s in result.json["suspects"] if s["verdict"] == "leak" or s["rule"] == "held"]
    by_function = {s["function"].split("(")[0]: s for s in suspects}
    assert len(by_function) == len(suspects)
    return by_function


def share_of(suspect, variable):
    return sum(holder["share"] for holder in suspect["holders"] if holder["variable"] == variable)


def paths(suspect):
    return [holder["path"] for holder in suspect["holders"]]


def assert_containers_are_named(result):
    found = growing(result)
    for function, variable in HELD.items():
        assert (found[function]["rule"], found[function]["lost_share"]) == ("held", 0)
        assert share_of(found[function], variable) >= 0.95, found[function]["holders"]
    for function in ("make_family", "lose_list", "lose_buffer"):
        assert found[function]["verdict"] == "leak" and found[function]["lost_share"] >= 0.95
    assert paths(found["make_family"])[0] == "cycle of Child.owner -> Parent.child"
    assert "g_registry.materials -> Material.params -> float[]" in paths(found["add_material"])
    assert [found[name]["type"] for name in ("spawn_monster", "listen")] == ["Monster"] * 2
    assert result.status == 1


def test_holders_in_the_standard_containers(plateau):
    result = plateau(*planted("", program=target("containers"), cycles=60))
    assert_containers_are_named(result)
    assert growing(result)["make_family"]["rate_per_cycle"] == pytest.approx(960, 0.01)
    assert growing(plateau("report", "--format", "json")) == growing(result)


@pytest.mark.parametrize("build", [
    pytest.param("clang++ -O2 -stdlib=libc++",
                 marks=pytest.mark.skipif(SANITIZED, reason="the slowest build, so made once")),
    *(pytest.param(build, marks=pytest.mark.long) for build in (
        "clang++ -O2", "g++ -O0", "g++ -O2 -no-pie -gdwarf-4 -fno-rtti", "g++ -O2 -gsplit-dwarf"))])
def test_other_compilers_and_libraries(plateau, build):
    subprocess.run([*build.split(), "-g", "-o", "built",
                    ROOT / "tests/targets/holders/containers.cpp"], cwd=plateau.folder, check=True)
    assert_containers_are_named(plateau(*planted("", program="./built", cycles=60)))


def test_stripped_code_still_has_classes_and_offsets(plateau):
    subprocess.run(["strip", "-o", "bare", target("containers")], cwd=plateau.folder, check=True)
    suspects = plateau(*planted("", program="./bare", cycles=60)).json["suspects"]
    monsters = [s for s in suspects if s["type"] == "Monster"]
    assert monsters and all("bare+0x" in paths(s)[0] and s["lost_share"] == 0 for s in monsters)


@pytest.mark.parametrize("ways", ["finish", "fork finish"])
def test_held_growth_is_undecided_and_the_headline_says_where(plateau, ways):
    result = plateau(*keep(ways))
    suspect = growing(result)["finish"]
    assert (result.status, suspect["rule"], suspect["lost_share"]) == (4, "held", 0)
    assert paths(suspect)[0] == "g_mixer.finished -> Voice"
    assert ("208 B per cycle: Voice objects, held by g_mixer.finished, made in "
            in result.json["headline"])
    assert "more cycles" in result.json["headline"]


@pytest.mark.parametrize("options", [("--min-growth", 0), ("--min-growth", "10KiB"),
                                     ("--holders", "off"), ("--holders-limit", "1KiB")], ids=str)
def test_held_growth_is_a_leak_past_the_floor_or_unmarked(plateau, options):
    result = plateau(*keep("finish", *options))
    marked = options[0] == "--min-growth"
    assert (result.status, growing(result)["finish"]["lost_share"]) == (1, 0 if marked else None)
    assert ("held by g_mixer.finished" in result.json["headline"]) == marked
    told = any("more than --holders-limit" in event["text"] for event in result.json["events"])
    assert told == (options[0] == "--holders-limit")


@pytest.mark.parametrize("ways", ["lose", "fork lose", "mixed"])
def test_lost_growth_is_a_leak_at_any_size(plateau, ways):
    result = plateau(*keep(ways))
    share = growing(result)[ways.split()[-1]]["lost_share"]
    assert result.status == 1 and (0 < share < 0.02 if ways == "mixed" else share >= 0.95)


def test_pointers_that_are_hard_to_see(plateau):
    ways = ["tagged", "past_the_end", "packed", "mapped", "in_file", "polled"]
    result = plateau(*keep(" ".join(ways)))
    assert {name: s["lost_share"] for name, s in growing(result).items()} == dict.fromkeys(ways, 0)
    assert result.status == 4


def test_a_holder_can_be_suppressed_and_covers_nothing_else(plateau):
    (plateau.folder / "known").write_text("holder:^g_mixer.finished$\n")
    assert plateau(*keep("finish", "--suppress", "known")).status == 0
    assert plateau(*keep("finish tagged", "--suppress", "known")).status == 4
    assert plateau(*keep("mixed", "--suppress", "known")).status == 1


def test_each_offered_suppression_matches_its_own_leak_alone(plateau):
    run = planted("", program=target("containers"), cycles=60)
    offered = {name: s["suppression"] for name, s in growing(plateau(*run)).items()}
    chosen = {"add_material", "listen", "make_family", "lose_list"}
    (plateau.folder / "known").write_text("\n".join(offered[name] for name in chosen))
    found = growing(plateau(run[0], "--suppress", "known", *run[1:]))
    assert {name for name, suspect in found.items() if suspect["suppressed"]} == chosen


@pytest.mark.parametrize("cycles", [300, 500])
def test_a_suppressed_vector_passes_and_covers_nothing_that_its_function_calls(plateau, cycles):
    first = plateau(*planted("vector", cycles=cycles))
    (plateau.folder / "known").write_text(first.json["suspects"][0]["suppression"])
    again = [plateau(*planted("vector", "--suppress", "known", *more, cycles=cycles)).status
             for more in ((), ("--env", "PLANTED_ECHO=1"))]
    assert [first.status, *again] == [1, 0, 1]


@pytest.mark.parametrize("ways, offered", [
    ("greet shout", ["leak:^greet$", "leak:^shout$"]),
    ("archive queue_up", ["holder:^g_mixer.finished$", "holder:^g_mixer.playing$"])], ids=str)
def test_leaks_through_one_function_are_offered_different_suppressions(plateau, ways, offered):
    suspects = plateau(*keep(ways)).json["suspects"]
    assert sorted(s["suppression"] for s in suspects if s["function"] == "load_voice") == offered


def test_lost_cycles_without_names_are_not_one_leak(plateau):
    subprocess.run(["strip", "-o", "bare", KEEPER], cwd=plateau.folder, check=True)
    leaks = named(plateau(*planted("rings", program="./bare", cycles=100)))
    assert sorted(round(s["rate_per_cycle"]) for s in leaks) == [700, 1100]
    assert not any("holder:" in s["suppression"] for s in leaks)


@pytest.mark.parametrize("ways, options, status, alerts", [
    ("finish", (), 4, 0), ("lose", (), 1, 1), ("finish", ("--holders", "off"), 1, 1),
    ("finish", ("--min-growth", 0, "--suppress", "known"), 0, 0)], ids=str)
def test_an_alert_waits_for_a_mark_that_could_clear_it(plateau, ways, options, status, alerts):
    (plateau.folder / "known").write_text("holder:^g_mixer.finished$\n")
    result = plateau(*keep(ways, "--hold", "3ms", "--alert-after", "1ms", *options, cycles=250))
    assert (result.status, len(result.json["alerts"])) == (status, alerts)


def test_a_lost_leak_that_is_suppressed_does_not_make_a_held_one_fail(plateau):
    (plateau.folder / "known").write_text("leak:^lose$\n")
    assert plateau(*keep("finish lose", "--suppress", "known")).status == 4


@pytest.mark.parametrize("setting, answer", [((), "clear"),
                                             (("--env", "PLATEAU_PROBE_ZEROING=0"), "stale")])
def test_new_blocks_are_cleared_unless_that_is_switched_off(plateau, setting, answer):
    output = plateau(*keep("uninitialised", *setting, cycles=2)).json["run"]["last_output"]
    assert output.split()[-2] == answer


def test_a_run_in_progress_is_marked_only_on_request(plateau):
    run = plateau.start(*keep("finish", "--hold", "2ms", "--holders", "off", cycles=None))
    wait_until(lambda: plateau.query("SELECT 1 FROM cycles LIMIT 1 OFFSET 60"))
    assert plateau("snapshot").status == 0 and not plateau.query("SELECT 1 FROM marks")
    assert plateau("snapshot", "--holders").status == 0
    wait_until(lambda: plateau.query("SELECT 1 FROM holders WHERE variable = 'g_mixer.finished'"))
    run.send_signal(signal.SIGINT)
    assert plateau.finish(run).json["valid"]


def test_extend_goes_on_until_a_cache_is_full(plateau):
    assert plateau(*keep("cache")).status == 4
    result = plateau(*keep("cache", "--extend", "1h", "--hold", "1ms"))
    assert result.status == 0 and result.json["run"]["cycles"] > 150


def test_extend_outlasts_a_cache_that_it_carries_past_the_floor(plateau):
    result = plateau(*keep("cache", "--extend", "1h", "--min-growth", "20KiB", "--hold", "1ms",
                           cycles=60))
    assert result.status == 0


def test_extend_goes_on_until_held_growth_passes_the_floor(plateau):
    result = plateau(*keep("finish", "--extend", "1h", "--min-growth", "40KiB"))
    assert result.status == 1 and result.json["run"]["cycles"] >= 190


def test_extend_adds_nothing_to_a_decided_run_and_ends_on_time(plateau):
    result = plateau(*keep("lose", "--extend", "1h"))
    assert (result.status, result.json["run"]["cycles"]) == (1, 100)
    result = plateau(*keep("finish", "--extend", "200ms", "--hold", "1ms"))
    assert (result.status, result.json["run"]["end"]) == (4, "completed")
    plateau(*keep("lose", "--extend", "1h", cycles=None)).assert_refused("--extend", "--cycles")
