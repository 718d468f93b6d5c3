"""plateau judge on UMDH logs."""

from datetime import datetime

import pytest

from tests.support.umdh_logs import (HEAP, HOURS_APART, LEAKS, LOOK_ALIKES, TRACES, write_log,
                                     write_night)


def judge(plateau, *words):
    return plateau("judge", "--format", "json", *words)


def leaks_of(result):
    return {suspect["id"] for suspect in result.json["suspects"] if suspect["verdict"] == "leak"}


@pytest.mark.parametrize("snapshots", [4, 5, 6, 20])
def test_leaks_are_told_from_look_alikes(plateau, snapshots):
    logs = write_night(plateau.folder, snapshots, LEAKS | LOOK_ALIKES)
    result = judge(plateau, *reversed(logs))
    assert result.status == 1
    assert leaks_of(result) == {TRACES[name] for name in LEAKS}
    [steady] = [s for s in result.json["suspects"] if s["id"] == TRACES["steady"]]
    assert steady["rate_per_hour"] == pytest.approx(150 * 256 / HOURS_APART, rel=0.1)


def judge_one_trace(plateau, held):
    """For each snapshot, the numbers and sizes of the trace's blocks."""
    logs = [plateau.folder / f"{n}.txt" for n in range(len(held))]
    for n, (log, blocks) in enumerate(zip(logs, held)):
        write_log(log, datetime(2026, 3, 2, 4 * n),
                  [(HEAP + (number << 20), size, "BackTrace1", 0x2000) for number, size in blocks])
    return judge(plateau, *logs).json["verdict"]


def test_a_leak_beneath_a_busy_path_shows_in_its_survivors(plateau):
    held = [[(number, 64) for number in (*range(100 * n + 100), *range(5000 * n + 1000,
                                                                       5000 * n + 1000 + busy))]
            for n, busy in enumerate([390, 20, 240, 110, 330, 60])]
    assert judge_one_trace(plateau, held) == "leak"


def test_few_steps_neither_clear_a_doubling_buffer_nor_blame_a_pool(plateau):
    doubling = [[(kib, kib << 10)] for kib in (32, 64, 64, 128, 128, 128)]
    assert judge_one_trace(plateau, doubling) == "undecided"
    pool = [[(number, 64) for number in range(most)] for most in (66, 71, 71, 83, 83, 91)]
    assert judge_one_trace(plateau, pool) != "leak"


def test_look_alikes_alone_pass(plateau):
    assert judge(plateau, *write_night(plateau.folder, 6, LOOK_ALIKES)).status == 0


def test_two_snapshots_rank_and_stay_undecided(plateau):
    result = judge(plateau, *write_night(plateau.folder, 2, LEAKS))
    assert result.status == 4
    assert [(s["id"], s["verdict"]) for s in result.json["suspects"]] == [
        (TRACES[name], "undecided") for name in ("late", "steady", "growing-buffer")]


def test_the_report_has_the_address_table_also_when_stored(plateau):
    logs = write_night(plateau.folder, 6, LEAKS | LOOK_ALIKES)
    for text in plateau("judge", "--db", plateau.db, *logs).out, plateau("report").out:
        rows = {line.split()[0]: line for line in text.splitlines() if line.startswith("BackTrace")}
        assert rows[TRACES["filled-cache"]].split()[1:6] == ["500", *["1,000"] * 4]
        assert "increasing" in rows[TRACES["steady"]] and "static" in rows[TRACES["globals"]]
        assert "variable" in rows[TRACES["busy-path"]] and "reuse" in rows[TRACES["busy-path"]]


def test_a_comparison_from_powershell_names_the_frames(plateau):
    logs = write_night(plateau.folder, 5, {"steady": LEAKS["steady"]})
    names = plateau.folder / "names.txt"
    names.write_text(f"+ 1a0 ( 1c0 - 20) 2 allocs\t{TRACES['steady']}\r\n\r\n"
                     "\tntdll!RtlAllocateHeap+274\r\n"
                     "\tservice!Session::open+1F (c:\\src\\session.cpp, 41)\r\n", "utf-16")
    frame = judge(plateau, *logs, names).json["suspects"][0]["frames"][1]
    assert (frame["function"], frame["line"]) == ("Session::open", 41)


def test_logs_without_headers_take_their_times_from_their_names(plateau):
    logs = write_night(plateau.folder, 5, LEAKS)
    for hour, log in zip(range(10, 20, 2), logs):
        _, body = log.read_text().split("\n", 1)
        (plateau.folder / f"Umdh_20260302{hour}00.txt").write_text(body)
    result = judge(plateau, *plateau.folder.glob("Umdh_*"))
    assert (result.status, result.json["run"]["duration_s"]) == (1, 8 * 3600)


def test_misleading_logs_are_refused(plateau):
    *logs, last = write_night(plateau.folder, 4, LEAKS)
    whole = last.read_text()
    last.write_text(whole[:len(whole) // 2])
    judge(plateau, *logs, last).assert_refused(last.name, "cut short")
    write_log(last, datetime(2026, 3, 4), [])
    judge(plateau, *logs, last).assert_refused(last.name, "no blocks", "gflags")
    write_log(last, datetime(2026, 3, 4), [(HEAP, 8, "BackTrace1", 1)], pid=7)
    judge(plateau, *logs, last).assert_refused("different processes", "4242")
