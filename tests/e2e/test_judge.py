"""plateau judge on tables and dumps. The readers' finer points are in tests/unit/import."""

import gzip
import json
import random
from datetime import datetime, timedelta, timezone

import pytest

from tests.support.harness import target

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


def answer(points):
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": [
        {"metric": {}, "values": [[t.timestamp(), str(b)] for t, b in points]}]}}).encode()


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
    "ps": table("PID TIME ELAPSED RSS", lambda t, b: (
        f"7 00:{(t - START).seconds // 3600:02}:00 {t - START} {b // 1024}")).encode(),
    "beside-files": table("time,rss_bytes,DB size (MB),allocated_bytes_total", lambda t, b: (
        f"{t.timestamp():.0f},{b},{(t - START).seconds},{(t - START).seconds << 20}")).encode(),
    "map-names": table("time,map name,rss_bytes",
                       lambda t, b: f"{t.timestamp():.0f},map{t.minute % 7},{b}").encode(),
    "prometheus": answer(night()),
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


@pytest.mark.parametrize("content, leaking", [
    (table("Time,web,download-service", lambda t, b: f"{t:%F %T},{500 * MIB},{b}"),
     "import/download-service"),
    (table("time,shard,rss_bytes", lambda t, b: f"{t:%F %T},1,{500 * MIB}\r\n{t:%F %T},2,{b}"),
     "import/rss_bytes (2)"),
], ids=["pods", "shards"])
def test_each_process_of_a_table_is_judged(plateau, content, leaking):
    worst, other = judge(plateau, content.encode()).json["series"]
    assert (worst["name"], worst["verdict"], other["verdict"]) == (leaking, "leak", "bounded")


def test_the_programs_shutdown_is_not_part_of_the_trend(plateau):
    points = night()
    points[-8:] = [(time, size // (2 + i)) for i, (time, size) in enumerate(points[-8:])]
    [series] = judge(plateau, plain(points).encode()).json["series"]
    assert (series["verdict"], series["last"]) == ("leak", points[-1][1])
    assert series["rate_per_hour"] == pytest.approx(RATE, rel=0.015)


def test_falls_that_may_be_restarts_are_split_or_are_mentioned(plateau):
    hourly = [(time, (100 + 30 * (i % 30)) * MIB) for i, (time, _) in enumerate(night()[:300])]
    assert judge(plateau, answer(hourly)).status == 1
    assert "fell sharply 9 times" in judge(plateau, plain(hourly).encode()).err


def test_what_would_pass_unnoticed_is_refused(plateau):
    judge(plateau, DIALECTS["plain"], "--budget", "import/byte=1M").assert_refused("import/bytes")
    in_mib = answer((time, size / MIB) for time, size in night())
    judge(plateau, in_mib).assert_refused("--unit")
    assert judge(plateau, in_mib, "--unit", "MiB").status == 1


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
    (b"PK\3\4\24\0\0\0", "binary"),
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
