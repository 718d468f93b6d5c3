"""plateau judge on tables and dumps. The readers' finer points are in tests/unit/import."""

import gzip
import json
import random
from datetime import datetime, timedelta, timezone

import pytest

from tests.harness import target

MIB = 1 << 20
RATE = 12 * MIB
START = datetime(2026, 3, 31, 21, tzinfo=timezone.utc)


def night(rate=RATE):
    rng = random.Random(1)
    return [(START + timedelta(minutes=2 * i),
             4096 * round((900 * MIB + rate * i / 30 + rng.gauss(0, MIB / 2)) / 4096))
            for i in range(301)]


def table(header, row, points=None):
    return "\r\n".join([header, *(row(time, size) for time, size in points or night()), ""])


def plain(points=None):
    return table("time,bytes", lambda t, b: f"{t.timestamp():.0f},{b}", points)


DIALECTS = {
    "plain": plain().encode(),
    "gzip": gzip.compress(plain().encode()),
    "newest-first": plain(night()[::-1]).encode(),
    "spreadsheet": table("Nachtlauf März\r\n\r\nZeit;Speicher (MiB)", lambda t, b: (
        f"{t:%d.%m.%Y %T};" + f"{b / MIB:.2f}".replace(".", ","))).encode("utf-8-sig"),
    "powershell": table('"Time","PrivateBytes"',
                        lambda t, b: f'"{t:%-m/%-d/%Y %-I:%M:%S %p}","{b}"').encode("utf-16"),
    "perfmon": table(r'"(PDH-CSV 4.0) (UTC)(0)","\\H\Process(a)\% Processor Time",'
                     r'"\\H\Process(a)\Private Bytes"',
                     lambda t, b: f'"{t:%m/%d/%Y %T}.000","9.475","{b}"').encode(),
    "grafana": table('"Time","game"', lambda t, b: f"{t:%F %T}," + (
        f"{b / MIB:.0f} MiB" if b < 1000 * MIB else f"{b / 1024 / MIB:.3f} GiB")).encode(),
    "psrecord": table("# Elapsed time   CPU (%)     Real (MB)   Virtual (MB)", lambda t, b: (
        f"{(t - START).total_seconds():12.3f} {12.5:12.3f} {b / MIB:12.3f} {4096:12.3f}")).encode(),
    "mprof": table("CMDLINE game", lambda t, b: f"MEM {b / MIB:f} {t.timestamp():.4f}").encode(),
    "pidstat": table("Linux 6.1.0 (host) 03/31/26\r\n\r\n20:58:00 UID PID minflt/s RSS Command",
                     lambda t, b: f"{t:%T} 0 7 1.00 {b // 1024} game").encode(),
    "prometheus": json.dumps({"status": "success", "data": {"resultType": "matrix", "result": [
        {"metric": {}, "values": [[t.timestamp(), str(b)] for t, b in night()]}]}}).encode(),
}


def judge(plateau, content, *options):
    (plateau.folder / "night.csv").write_bytes(content)
    return plateau("judge", "--format", "json", *options, "night.csv")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_of_one_night_gives_its_rate(plateau, dialect):
    result = judge(plateau, DIALECTS[dialect])
    [series] = [series for series in result.json["series"] if series["decides"]]
    assert (result.status, series["verdict"], series["samples"]) == (1, "leak", 301)
    assert series["rate_per_hour"] == pytest.approx(RATE, rel=0.015)
    assert "Read " in result.err
    assert not plateau.db.exists()


def test_a_level_night_passes(plateau):
    assert judge(plateau, plain(night(rate=0)).encode()).status == 0


def test_standard_input_may_be_gzipped_bare_numbers(plateau):
    path = plateau.folder / "rss.gz"
    path.write_bytes(gzip.compress("".join(f"{size // 1024}\n" for _, size in night()).encode()))
    with path.open("rb") as numbers:
        result = plateau("judge", "--unit", "KiB", "--interval", "2m", "-", stdin=numbers)
    assert result.status == 1
    assert "12 MiB per hour" in result.out and "Read 301 rows from standard input" in result.out


def test_an_unmarked_encoding_must_be_named(plateau):
    content = ("Nachtlauf März\r\n" + plain()).encode("cp1252")
    judge(plateau, content).assert_refused("night.csv:1", "--encoding")
    assert judge(plateau, content, "--encoding", "windows-1252").status == 1


def test_alerts_are_replayed_on_request(plateau):
    assert judge(plateau, DIALECTS["plain"]).json["alerts"] == []
    [alert] = judge(plateau, DIALECTS["plain"], "--alerts").json["alerts"]
    assert (alert["kind"], alert["state"], alert["series"]) == ("growth", "firing", "import/bytes")


def test_a_stored_result_can_be_reported_and_compared(plateau):
    judged = judge(plateau, DIALECTS["plain"], "--db", plateau.db, "--name", "before").json
    judge(plateau, plain(night(rate=0)).encode(), "--db", plateau.db, "--name", "after")
    reported = plateau("report", "--format", "json", "before").json
    assert reported["series"] == judged["series"]
    compared = plateau("compare", "before", "after")
    assert compared.status == 0 and "import/bytes" in compared.out


def test_bad_input_stores_nothing(plateau):
    lines = plain().splitlines()
    lines[200] = "1775014680,lots"
    result = judge(plateau, "\n".join(lines).encode(), "--db", plateau.db)
    result.assert_refused("night.csv:201", "expected a number", "lots")
    assert not plateau.db.exists()


@pytest.mark.parametrize("content, cause", [
    (b"PK\3\4\0\0", "binary"),
    (b"t,bytes\n0," + b"1" * (5 * MIB), "longer than 4 MiB"),
    (b"t" + b",bytes" * 30000 + b"\n0" + b",1" * 30000, "more than 20000 columns"),
], ids=["workbook", "long-line", "wide"])
def test_what_cannot_be_read_is_refused(plateau, content, cause):
    judge(plateau, content).assert_refused("night.csv", cause)


def test_a_huge_file_is_refused_unread(plateau):
    with (plateau.folder / "huge.csv").open("w") as huge:
        huge.write(plain() * 20)
        huge.truncate(3 << 30)
    plateau("judge", "huge.csv").assert_refused("larger than 2 GiB")
    plateau("judge", "missing.csv").assert_refused("missing.csv", "No such file")


def test_real_jemalloc_dumps_name_the_leak_and_clear_the_cache(plateau):
    env = {**plateau.env, "LD_PRELOAD": "libjemalloc.so.2",
           "MALLOC_CONF": "prof:true,lg_prof_sample:0"}
    assert plateau.spawn(target("heap_dumper"), env=env).wait() == 0
    dumps = sorted(plateau.folder.glob("jeprof.*.heap"))  # 10 and 11 come before 2
    result = plateau("judge", "--format", "json", "--symbols", "--interval", "1h", *dumps)
    suspects = {s["frames"][0]["function"]: s for s in result.json["suspects"]}
    assert result.status == 1
    assert {name: s["verdict"] for name, s in suspects.items()} == {
        "lose_session": "leak", "cache_texture": "bounded"}
    assert suspects["lose_session"]["rate_per_hour"] == pytest.approx(MIB)

    without_clock = plateau("judge", *dumps)
    assert "1 MiB per dump" in without_clock.out and "per hour" not in without_clock.out
