"""One run as text, Markdown, JSON and JUnit, and where reports are written."""

import json
import os
import pty
import re
import stat
from xml.etree import ElementTree

import jsonschema
import pytest

from tests.support.puppet import driven, start_outside
from tests.support.reports import (KIB, SCHEMA, change, checked, judge, simulate, soak_engine,
                                   soak_game)

DYING_TARGET = ("--", "sh", "-c", "echo last words; kill -SEGV $$")


def on_terminal(plateau, *words, **environment):
    reader, writer = pty.openpty()
    env = {**plateau.env, "TERM": "xterm", "NO_COLOR": "", **environment}
    process = plateau.start(*words, stdout=writer, env=env)
    os.close(writer)
    shown = b""
    with pytest.raises(OSError):  # how a terminal says that its writer has gone
        while True:
            shown += os.read(reader, 65536)
    os.close(reader)
    assert plateau.finish(process).status == 0
    return shown.decode()


def junit_outcomes(text):
    suite = ElementTree.fromstring(text).find("testsuite")
    cases = {case.get("name"): case[0] for case in suite}
    assert int(suite.get("tests")) == len(cases)
    assert int(suite.get("failures")) == sum(case.tag == "failure" for case in cases.values())
    return cases


def test_the_schema_is_a_schema():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)


def test_every_format_names_the_leak_of_a_real_run(plateau):
    ran = soak_game(plateau, "--format", "json", "--report", "r.md", "--report", "r.xml",
                    "--report", "r.txt", "--report", "r.json")
    found = checked(ran)
    assert found["headline"].startswith("Leaks 61 KiB per load of swamp, in plant_tree (lib")
    assert found == json.loads((plateau.folder / "r.json").read_text())
    assert found == plateau("report", "--format", "json").json
    assert not list(plateau.folder.glob("*.html"))

    text = (plateau.folder / "r.txt").read_text()
    assert text.index("Valid test: completed 600 cycles") < text.index(found["headline"])
    assert "sample-game" in text and re.search(r"plant_tree .*at foliage\.c:\d+", text)
    assert text.isascii() and "\x1b" not in text and text.count("\n") < 50

    markdown = (plateau.folder / "r.md").read_text()
    assert f"**{found['headline']}.**" in markdown and "| swamp | 200 | +61 KiB |" in markdown

    cases = junit_outcomes((plateau.folder / "r.xml").read_text())
    assert cases["the test is valid"].tag == cases["process/fds"].tag == "system-out"
    assert cases["heap/malloc"].tag == "failure"
    assert cases["memory is bounded"].get("message") == found["headline"]
    assert "foliage.c" in cases[f"stack {found['suspects'][0]['id']}: plant_tree"].text


def test_a_crash_comes_before_the_verdict_and_never_passes(plateau):
    ran = plateau("run", "--duration", "1h", *DYING_TARGET)
    assert ran.status == 3
    assert ran.out.index("Not a valid test: the target crashed") < ran.out.index("Cannot tell")
    assert "    last words\n" in ran.out
    assert checked(plateau("report", "--format", "json"))["valid"] is False
    cases = junit_outcomes(plateau("report", "--format", "junit").out)
    assert "last words" in cases["the test is valid"].text
    assert {case.tag for case in cases.values()} == {"error", "skipped"}


def test_undecided_is_skipped_and_bounded_passes_in_junit(plateau):
    for rows, tag in ((5, "skipped"), (400, "system-out")):
        cases = junit_outcomes(judge(plateau, "--format", "junit", rows=rows).out)
        assert cases["memory is bounded"].tag == tag


def test_the_page_is_written_beside_the_database_and_named(plateau):
    (plateau.folder / "nights").mkdir()
    ran = plateau("run", "--db", "nights/soak.db", "--", "true")
    page = plateau.folder / "nights/soak-1.html"
    assert f"Report: {page}\n" in ran.err
    assert page.read_text().endswith("</html>\n")
    assert stat.S_IMODE(page.stat().st_mode) == 0o600


def test_sparklines_are_for_terminals_and_colour_can_be_refused(plateau):
    simulate(plateau)
    coloured = on_terminal(plateau, "report")
    assert "\x1b[1;31m" in coloured and "█" in coloured
    plain = on_terminal(plateau, "report", NO_COLOR="1")
    assert "\x1b" not in plain and "█" in plain
    assert max(len(line) for line in plain.splitlines()) <= 80


def test_a_recording_without_a_clock_is_judged_per_dump(plateau):
    for n in range(1, 15):
        held = f"{100 * n}: {100 * n * KIB} [{100 * n}: {100 * n * KIB}]"
        (plateau.folder / f"p.{n:04}.heap").write_text(
            f"heap profile: {held} @ heapprofile\n{held} @ 0x1000 0x2000\n\nMAPPED_LIBRARIES:\n")
    ran = plateau("judge", *sorted(plateau.folder.glob("*.heap")), "--format", "json",
                  "--report", "r.txt")
    found = checked(ran)
    assert found["headline"].startswith("Leaks 100 KiB per dump")
    for finding in found["series"][0], found["suspects"][0]:
        assert finding["rate_per_hour"] is None
        assert finding["rate_per_step"] == pytest.approx(100 * KIB, rel=0.01)
    text = (plateau.folder / "r.txt").read_text()
    assert "14 dumps" in text and "hour" not in text


def test_a_fleet_is_ranked_worst_first_and_its_text_stays_short(plateau):
    rates = [0] * 20 + [2000 * (i % 7 * 7 + i // 7 + 1) for i in range(49)]
    rows = [["time_s", *(f"rss_bytes_{i}" for i in range(len(rates)))]]
    rows += [[t, *(10**8 + rate * t for rate in rates)] for t in range(0, 6000, 100)]
    (plateau.folder / "fleet.csv").write_text("".join(",".join(map(str, r)) + "\n" for r in rows))
    found = checked(plateau("judge", "fleet.csv", "--format", "json", "--report", "r.txt"))
    assert [round(series["rate_per_hour"] / 3600) for series in found["series"]] == sorted(
        rates, reverse=True)
    assert "and 47 more leak too" in found["headline"]
    assert (plateau.folder / "r.txt").read_text().count("\n") < 30


def test_umdh_logs_get_the_table_of_shared_addresses(plateau):
    for n in range(5):
        traces = {"A1": range(100, 110 + 10 * n), "B2": range(500, 505),
                  "C3": range(900, 900 + (9, 3, 7, 2, 9)[n]), "D4": [2000 + n]}
        (plateau.folder / f"{n}.log").write_text(
            f"// UMDH: version 10.0.1.0: Logtime 2026-03-02 1{n}:00 - Machine=M - PID=1\n"
            "*- - - - - - - - - - Start of data for heap @ 10000 - - - - - - - - - -\n"
            + "".join(f"80 bytes + 10 at {256 * block:X} by BackTrace{trace}\n"
                      for trace, blocks in traces.items() for block in blocks)
            + "*- - - - - - - - - - End of data for heap @ 10000 - - - - - - - - - -\n")
    text = " ".join(plateau("judge", *sorted(plateau.folder.glob("*.log"))).out.split())
    assert "BackTraceA1 10 20 30 40 50 6.25 KiB increasing" in text
    assert "BackTraceD4 0 0 0 0 1 128 B none shared" in text
    assert "BackTraceB2 5 5 5 5 5 640 B static" in text
    assert "BackTraceC3 9 3 7 2 9 1.12 KiB variable" in text and "address reuse" in text


def test_a_run_keeps_its_verdict_when_its_readings_are_dropped(plateau):
    before = soak_engine(plateau, 8192, 0, options=("--format", "json"))
    for table in ("changes", "samples", "series", "cycles", "profiles", "stacks", "snapshots"):
        change(plateau, f"DELETE FROM {table}")
    after = plateau("report", "--format", "json", "--report", "r.html", "--report", "r.txt")
    assert checked(after)["headline"] == before.json["headline"]
    for key in ("verdict", "rate_per_hour", "rate_per_cycle"):
        assert after.series("heap/malloc")[key] == before.series("heap/malloc")[key]
        assert after.json["suspects"][0][key] == before.json["suspects"][0][key]
    for name in ("r.html", "r.txt"):
        assert "readings have been dropped" in (plateau.folder / name).read_text()
    plateau("export").assert_refused("no readings")


@pytest.mark.parametrize("order, options, end, words", [
    ("exit 20", (), "target-exited", "Not a valid test: the target exited early"),
    ("hang 1", ("--timeout", "1s"), "hung", "Not a valid test: the target hung"),
    ("churn 1", ("--fail", "^done"), "error", "Not a valid test: the test broke"),
    ("leak 1048576", ("--budget", "heap/malloc=3MiB"), "budget", "its largest stack is"),
    ("churn 1", ("--probe", "counts"), "completed", "Valid test: completed 40 cycles"),
])
def test_every_ending_fits_the_schema_and_is_put_in_words(plateau, order, options, end, words):
    ran = plateau(*driven(order, "--cycles", 40, "--report", "r.txt", *options))
    found = checked(ran)
    assert (found["run"]["end"], found["exit_status"]) == (end, ran.status)
    assert words in (plateau.folder / "r.txt").read_text()


def test_a_watched_process_fits_the_schema(plateau):
    ran = plateau("watch", "--format", "json", "--interval", "10ms", "--duration", "200ms",
                  start_outside(plateau).pid)
    assert (checked(ran)["run"]["kind"], ran.json["largest_stacks"]) == ("watch", [])


@pytest.mark.parametrize("options, cause", [
    (("--format", "yaml"), "'yaml' is not one of"),
    (("--report", "night.pdf"), "does not end in"),
    (("--report", "missing/night.html"), "No such file"),
    (("--report", "folder.html"), "Is a directory"),
    (("--db", "same.json", "--report", "same.json"), "it is the database"),
])
def test_a_bad_destination_is_refused_before_the_run(plateau, options, cause):
    (plateau.folder / "folder.html").mkdir()
    plateau("run", *options, "--", "touch", "ran").assert_refused(cause)
    assert [path.name for path in plateau.folder.iterdir()] == ["folder.html"]


def test_a_full_disk_under_one_report_loses_none_of_the_others(plateau):
    judge(plateau)
    (plateau.folder / "full.html").symlink_to("/dev/full")
    result = plateau("report", "--report", "full.html", "--report", "r.md")
    assert result.status == 2 and "full.html: No space left" in result.err
    assert "No leak" in result.out and "No leak" in (plateau.folder / "r.md").read_text()
