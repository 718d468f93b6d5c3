"""What `run` concludes about programs whose truth is known, and what it measures on the way."""

import pytest

from tests.support.puppet import PUPPET, driven

MIB = 1 << 20


@pytest.mark.parametrize("probe", ["off", "counts", "stacks"])
def test_leak_fails_with_its_rate(plateau, probe):
    result = plateau(*driven("leak 20480", "--cycles", 300, "--probe", probe))
    assert (result.status, result.json["verdict"]) == (1, "leak")
    assert (result.json["run"]["end"], result.json["run"]["cycles"]) == ("completed", 300)
    names = ["process/private"] + ["heap/malloc"] * (probe != "off")
    for name in names:
        assert result.series(name)["rate_per_cycle"] == pytest.approx(20480, rel=0.05)


def test_cache_that_fills_is_bounded(plateau):
    result = plateau(*driven("cache 80", "--cycles", 300))
    assert (result.status, result.json["verdict"]) == (0, "bounded")
    assert result.series("heap/malloc")["ceiling"] == pytest.approx(5 * MIB, rel=0.02)


def test_too_few_cycles_are_undecided(plateau):
    result = plateau(*driven("churn 4096", "--cycles", 4, "--interval", "1h"))
    assert (result.status, result.json["verdict"]) == (4, "undecided")


def test_descriptor_leak(plateau):
    result = plateau(*driven("descriptors 1", "--cycles", 200))
    fds = result.series("process/fds")
    assert (result.status, fds["verdict"], fds["last"]) == (1, "leak", 203)
    assert fds["rate_per_cycle"] == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("probe", ["off", "counts"])
def test_leak_in_a_child(plateau, probe):
    result = plateau(*driven("child 30000", "--cycles", 300, "--probe", probe))
    assert result.status == 1
    assert result.series("process/private")["rate_per_cycle"] == pytest.approx(30000, rel=0.05)
    assert result.series("process/children")["last"] == 1


def test_leak_of_shared_memory_that_is_never_mapped(plateau):
    result = plateau(*driven("memfd 32768", "--cycles", 400, "--hold", "2ms"))
    assert (result.status, result.series("process/shared")["verdict"]) == (1, "leak")


def test_lazily_freed_pages_are_not_private_memory(plateau):
    result = plateau(*driven("lazy 1048576", "--cycles", 60, "--hold", "5ms", "--probe", "off"))
    assert result.series("process/rss")["last"] > 55 * MIB
    assert result.series("process/private")["last"] < 2 * MIB
    assert result.status == 0


def test_pages_shared_after_a_fork_count_once(plateau):
    result = plateau(*driven("churn 64", "--cycles", 20, at_start=["hold 32", "idlers 3"]))
    assert result.series("process/rss")["last"] > 4 * 32 * MIB
    assert result.series("process/private")["last"] == pytest.approx(32 * MIB, abs=2 * MIB)


def test_wrapper_script_is_not_what_is_measured(plateau):
    wrapper = ("sh", "-c", '"$0" "hold 8"; echo bye', PUPPET)
    result = plateau(*driven("leak 20480", "--cycles", 200, command=wrapper))
    assert result.status == 1
    assert result.series("executable/puppet")["last"] > 11 * MIB
    assert plateau.query("SELECT executable FROM runs") == [(str(PUPPET),)]


@pytest.mark.parametrize("trick", ["daemonize", "headless"])
def test_program_is_followed_when_its_first_thread_leaves(plateau, trick):
    result = plateau(*driven("leak 20480", "--cycles", 200, at_start=[trick]))
    assert (result.status, result.json["run"]["end"]) == (1, "completed")
    assert result.series("process/private")["verdict"] == "leak"


def test_pty(plateau):
    result = plateau(*driven("leak 20480", "--cycles", 200, "--pty"))
    assert (result.status, result.json["run"]["cycles"]) == (1, 200)


def test_readings_can_be_queried_by_hand(plateau):
    plateau(*driven("leak {}", "--cycles", 4, "--each", "1000,3000"))
    rows = plateau.query("SELECT cycle, level, value FROM cycle_readings"
                         " WHERE series = 'heap/malloc' ORDER BY cycle")
    assert [row[:2] for row in rows] == [(1, "1000"), (2, "3000"), (3, "1000"), (4, "3000")]
    assert rows[3][2] - rows[1][2] == pytest.approx(4000, abs=32)


def test_demo_names_the_function_and_the_level(plateau):
    result = plateau("demo", "--hold", 0, "--format", "json")
    found = result.json
    assert (result.status, found["verdict"]) == (0, "leak")
    leaks = [suspect for suspect in found["suspects"] if suspect["verdict"] == "leak"]
    assert [suspect["frames"][0]["function"] for suspect in leaks] == [
        "plant_tree", "mixer_play_echo"]
    assert leaks[0]["lost_share"] > 0.95
    assert leaks[1]["holders"][0]["path"] == "g_mixer.finished_voices -> EchoVoice"
    levels = {level["name"]: level["bytes_per_cycle"] for level in found["levels"]}
    assert levels["swamp"] == pytest.approx(122 * 512, rel=0.05)
    assert ".html" in result.err
