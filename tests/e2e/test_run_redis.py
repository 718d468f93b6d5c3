"""A real server under `--cycle`: the same writes are bounded or a leak, by its settings alone."""

from collections import Counter

import pytest

from tests.support.servers import REDIS_CLI, redis

KEYS, VALUE_BYTES = 100, 1000
WRITE = (f"for i = 1, {KEYS} do"
         f" redis.call('set', ARGV[1] .. ':' .. i, string.rep('x', {VALUE_BYTES})) end")


def soak_redis(plateau, *options, cycles=300):
    plateau.env.update(CLI=str(REDIS_CLI), WRITE=WRITE)
    return plateau("run", "--format", "json", "--cycles", cycles, "--ready", "ready to accept",
                   "--cycle", '"$CLI" -e -s s eval "$WRITE" 0 "$PLATEAU_CYCLE"',
                   "--", *redis(plateau.folder, "s", *options))


def test_redis_at_its_limit_is_bounded(plateau):
    result = soak_redis(plateau, "--maxmemory", "6mb", "--maxmemory-policy", "allkeys-lru")
    assert (result.status, result.json["verdict"], result.json["alerts"]) == (0, "bounded", [])


def test_redis_without_a_limit_leaks(plateau):
    result = soak_redis(plateau)
    assert (result.status, result.json["verdict"]) == (1, "leak")
    assert result.series("heap/malloc")["rate_per_cycle"] == pytest.approx(
        KEYS * VALUE_BYTES, rel=0.2)  # keys and their table come on top of the values


@pytest.mark.long
def test_redis_at_its_limit_is_never_a_leak(plateau):
    verdicts = [soak_redis(plateau, "--maxmemory", "6mb", "--maxmemory-policy",
                           "allkeys-lru").json["verdict"] for _ in range(200)]
    print(Counter(verdicts))
    assert "leak" not in verdicts
