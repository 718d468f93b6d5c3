"""Each example scenario against its real program."""

import pytest

from tests.support import servers


def soak(plateau, example, program, *words, cycles=100):
    result = plateau("run", "--scenario", servers.EXAMPLES / f"{example}.lua", "--seed", 1,
                     "--cycles", cycles, "--format", "json", *words, "--", *program)
    assert (result.json["run"]["end"], result.json["run"]["cycles"]) == ("completed", cycles), \
        result.err
    return result


def assert_measured_without_a_leak(result):
    """A hundred cycles may leave a large program undecided."""
    assert result.status in (0, 4) and result.json["valid"], result.out
    assert result.series("heap/malloc")["last"] > 1 << 20


def test_redis_levels_off_at_its_limit(plateau):
    result = soak(plateau, "redis", servers.redis_program(plateau.folder),
                  "--param", "maxmemory=4mb", cycles=300)
    assert result.status == 0, result.out
    assert result.series("gauge/used_memory")["last"] == pytest.approx(4 << 20, rel=0.05)


def test_redis_without_a_limit_leaks(plateau):
    result = soak(plateau, "redis", servers.redis_program(plateau.folder),
                  "--param", "maxmemory=0")
    assert (result.status, result.series("gauge/used_memory")["verdict"]) == (1, "leak")


def test_nginx_serves_and_reloads(plateau):
    result = soak(plateau, "nginx", servers.nginx_program())
    assert result.status == 0, result.out
    assert result.series("process/children")["last"] == 2


@pytest.mark.long
def test_openarena_rotates_maps(plateau):
    result = soak(plateau, "openarena", servers.openarena_program(), "--param", "play=50ms")
    assert result.status == 0, result.out
    assert len(result.json["levels"]) == 4


@pytest.mark.long
def test_the_flags_alone_drive_openarena(plateau):
    words = "run", *servers.OPENARENA_FLAGS, "--hold", "20ms", "--cycles", 120, "--format", "json"
    result = plateau(*words, "--each", servers.OPENARENA_MAPS, "--",
                     *servers.openarena(plateau.folder))
    assert (result.status, result.json["run"]["cycles"]) == (0, 120), result.out
    broken = plateau(*words, "--each", "oa_dm1,nosuch", "--", *servers.openarena(plateau.folder))
    assert (broken.status, broken.json["run"]["cycles"]) == (2, 1)


@pytest.mark.long
def test_openarena_answers_on_a_terminal(plateau):
    result = plateau("run", *servers.OPENARENA_FLAGS, "--each", servers.OPENARENA_MAPS, "--pty",
                     "--cycles", 10, "--format", "json", "--", *servers.openarena(plateau.folder))
    assert (result.json["run"]["end"], result.json["run"]["cycles"]) == ("completed", 10)


@pytest.mark.long
def test_openttd_starts_new_games(plateau):
    result = soak(plateau, "openttd", servers.openttd_program(plateau.folder),
                  "--param", "play=50ms")
    assert_measured_without_a_leak(result)


@pytest.mark.long
def test_crispy_doom_warps_from_map_to_map(plateau):
    result = soak(plateau, "crispy-doom", ["/usr/games/crispy-doom"], "--display", "virtual",
                  cycles=60)
    assert_measured_without_a_leak(result)


@pytest.mark.long
def test_mpv_loads_and_stops(plateau):
    assert plateau.spawn("ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc=duration=3",
                         "a.mp4").wait() == 0
    result = soak(plateau, "mpv", ["mpv"], "--param", "files=a.mp4", "--param", "play=100ms")
    assert_measured_without_a_leak(result)
    missing = plateau("run", "--scenario", servers.EXAMPLES / "mpv.lua", "--param", "files=no.mp4")
    assert missing.status == 2 and "cannot play no.mp4" in missing.err
