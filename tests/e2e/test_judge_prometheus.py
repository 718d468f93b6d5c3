"""plateau judge against a real Prometheus."""

import random

import pytest

from tests.support.harness import Plateau, free_port
from tests.support.prometheus import Prometheus

MIB = 1 << 20
STEP_S = 15
START = 1_600_000_200
END = START + 48 * 3600  # 11,521 points: more than one request may ask for
RESTART = START + 24 * 3600
RSS = "process_resident_memory_bytes"


def history():
    rng = random.Random(1)
    times = range(START, END + 1, STEP_S)

    def leak(mib_per_hour, began=lambda time: START):
        return [(time, round(MIB * (500 + mib_per_hour * (time - began(time)) / 3600
                                    + rng.gauss(0, 0.5)))) for time in times]

    def began(time):
        return RESTART if time >= RESTART else START

    return {f'{RSS}{{instance="level"}}': leak(0),
            f'{RSS}{{instance="slow"}}': leak(2),
            f'{RSS}{{instance="restarted"}}': leak(4, began),
            'process_start_time_seconds{instance="restarted"}': [(t, began(t)) for t in times]}


def test_a_fleet_is_fetched_in_pages_and_ranked(plateau: Plateau):
    server = Prometheus(plateau, history=history())
    result = plateau("judge", "--format", "json", "--range", "2d", "--end", END, "--step", STEP_S,
                     server.url)
    assert result.status == 1
    ranked = [(s["name"].split('"')[1], s["verdict"], round(s["rate_per_hour"] / MIB), s["samples"])
              for s in result.json["series"]]
    assert sorted(ranked[:2]) == [("restarted", "leak", 4, 5760), ("restarted", "leak", 4, 5761)]
    assert ranked[2:] == [("slow", "leak", 2, 11521), ("level", "bounded", 0, 11521)]

    # A whole request as the URL, and its saved answer, give the same.
    query = f"sum({RSS}%7Binstance=%22slow%22%7D)&start=2020-09-13T12:30:00Z&end={END}&step=1m"
    fetched = plateau("judge", "--format", "json", f"{server.url}/api/v1/query_range?query={query}")
    (plateau.folder / "saved.json").write_bytes(server.get(
        "query_range", query=f'sum({RSS}{{instance="slow"}})', start=START, end=END, step=60))
    saved = plateau("judge", "--format", "json", "saved.json")
    assert saved.json["series"] == fetched.json["series"]
    assert fetched.json["series"][0]["rate_per_hour"] == pytest.approx(2 * MIB, rel=0.01)

    plateau("judge", "--query", "sum(", server.url).assert_refused("parse error")
    plateau("judge", "--query", "nothing", server.url).assert_refused("no series for nothing")
    plateau("judge", f"{server.url}/elsewhere").assert_refused("404")


def test_a_query_needs_a_url(plateau):
    plateau("judge", "--query", "up", "localhost:9090").assert_refused("http://localhost:9090")


def test_a_password_in_the_url_is_never_shown(plateau):
    result = plateau("judge", f"http://me:hunter2@127.0.0.1:{free_port()}")
    result.assert_refused("cannot ask http://127.0.0.1:")
    assert "hunter2" not in result.err
