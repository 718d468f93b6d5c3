"""The HTML page in a real browser, and hostile text in every format."""

import csv
import io
import json
import os
import re
import unicodedata
from xml.etree import ElementTree

import pytest

from tests.support.reports import HOSTILE, MARKUP, change, checked, judge, simulate, soak_game

PLOT = "#chart .plot"
PHONE = 360


def open_cleanly(browser, page, **options):
    browser.open(page, **options)
    assert browser.problems == []
    assert browser.requests == [page.as_uri()]
    assert browser.value("document.documentElement.scrollWidth <= innerWidth")
    assert not re.search(r"\b(nan|inf|NaN)\b|\(null\)", page.read_text().split("<script>")[0])


def open_report(browser, plateau, **options):
    assert plateau("report", "--report", "page.html").status == 0
    open_cleanly(browser, plateau.folder / "page.html", **options)


def test_the_page_of_a_real_run_is_whole_without_scripts(plateau, browser):
    soak_game(plateau)
    open_cleanly(browser, plateau.folder / "plateau-1.html", scripts=False)
    assert "per load of swamp, in plant_tree" in browser.texts("h1")[0]
    headings = browser.texts("h2")
    expected = ["Where the memory went", "Suspects", "Growth after warm-up, by call stack",
                "Levels", "Cycle time", "To repeat the run"]
    assert [heading for heading in headings if heading in expected] == expected
    assert re.match(r"plant_tree.*foliage\.c:\d+", browser.texts(".stack .blamed")[0])
    assert "plant_tree" in browser.texts(".flame .leaking > b")
    assert browser.texts(".share span")[0] == "swamp"
    for part in ("readings", "fit", "interval", "projection"):
        assert browser.box(f"#chart path.{part}")["width"] > 50
    assert len(browser.texts("#chart .tick-y")) >= 2 and browser.texts("button") == []


def test_hover_zoom_and_copy(plateau, browser):
    judge(plateau, mib_per_hour=60, rows=4000)
    open_report(browser, plateau)
    whole = browser.texts("#chart .ticks b")
    for across in (0.2, 0.6):
        browser.mouse("Moved", PLOT, across)
        tip = re.fullmatch(r"(\d+) h(?: (\d+) min)?(?: \d+ s)?\n([\d.,]+) (M|G)iB",
                           browser.texts("#chart .tip")[0])
        minutes = 60 * int(tip[1]) + int(tip[2] or 0)
        mib = float(tip[3].replace(",", "")) * {"M": 1, "G": 1024}[tip[4]]
        assert mib == pytest.approx(100 + minutes, abs=10)
        assert minutes == pytest.approx(across * 1.2 * 4000, rel=0.02)

    for action, across in (("Pressed", 0.25), ("Moved", 0.3), ("Released", 0.3)):
        browser.mouse(action, PLOT, across)
    hours = [re.fullmatch(r"(\d+) h( 30 min)?", tick) for tick in browser.texts("#chart .tick-x")]
    assert len(hours) > 3 and all(20 <= int(hour[1]) <= 24 for hour in hours)
    assert browser.box("#chart path.readings")["width"] > 10 * browser.box(PLOT)["width"]
    browser.click("#chart .reset")
    assert browser.texts("#chart .ticks b") == whole

    browser.click(".copy button")
    assert browser.texts(".copy button") == ["Copied"]
    assert "judge" in browser.value("getSelection().toString()")
    assert browser.problems == []


def test_every_kind_of_run_fits_a_phone_in_light_and_dark(plateau, browser):
    runs = {"leak": lambda: simulate(plateau),
            "bounded": lambda: judge(plateau),
            "undecided": lambda: plateau("run", "--probe", "off", "--", "true"),
            "crashed": lambda: plateau("run", "--", "sh", "-c", "echo oh no; kill -SEGV $$")}
    backgrounds = set()
    for number, (outcome, make) in enumerate(runs.items()):
        make()
        open_report(browser, plateau, width=PHONE, dark=number % 2)
        assert browser.texts(".verdict .badge") == [outcome]
        backgrounds.add(browser.value("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2 and browser.texts("#output pre") == ["oh no\n"]


def poison(plateau):
    """Puts hostile bytes into all text that comes from a user or a target."""
    change(plateau, "INSERT INTO events SELECT id, 900, column1, '', '' FROM runs,"
                    " (VALUES ('mark'), ('note'), ('blind-spot'), ('crash'))")
    change(plateau, "INSERT INTO alerts (run_id, time_s, kind, state)"
                    " SELECT id, 1800, 'growth', 'firing' FROM runs")
    change(plateau, "UPDATE runs SET ending = 'crashed', target_failed = 1 WHERE id = 2")
    change(plateau, "INSERT INTO heaps SELECT id, 'pool', 1, 9, 9, 9, 9, 9, 9, 9 FROM runs")
    for table, columns in {
        "runs": "name end_detail command directory host executable log_path last_output",
        "cycles": "level", "events": "text", "alerts": "series message", "modules": "path hint",
        "frames": "function file", "epochs": "level phase", "stacks": "heap",
        "heaps": "name",
        "series WHERE name <> 'process/private'": "name",
    }.items():
        table, _, condition = table.partition(" ")
        for column in columns.split():
            change(plateau, f"UPDATE {table} SET {column} = CAST(? AS TEXT) ||"
                            f" coalesce({column}, '') {condition}", HOSTILE)


def assert_inert(text):
    assert {c for c in text if unicodedata.category(c) in ("Cc", "Cn")} <= {"\n"}
    assert "\u202e" not in text


def test_hostile_text_stays_text(plateau, browser):
    simulate(plateau)
    simulate(plateau, 200000)
    poison(plateau)
    for command, definition in ((("report",), ""), (("list",), "runs"),
                                (("report", "--since", "1d"), "runs"),
                                (("compare", 1, 2), "comparison")):
        files = {kind: plateau.folder / f"out.{kind}" for kind in ("txt", "md", "xml", "html")}
        result = plateau(*command, "--format", "json",
                         *(f"--report={path}" for path in files.values()))
        assert json.dumps(MARKUP)[1:-1] in json.dumps(checked(result, definition))
        for text in (result.out, *(path.read_text() for path in files.values())):
            assert_inert(text)
        assert MARKUP in files["txt"].read_text()
        assert MARKUP in ElementTree.parse(files["xml"]).find(".//testcase").get(
            "name" if definition == "runs" else "classname")
        prose = re.sub(r"(?ms)^```$.*?^```$", "", files["md"].read_text())
        assert not re.search(r"(?m)(?<!\\)[<\[`]|@all|^# x", prose)

        open_cleanly(browser, files["html"], width=PHONE)
        assert MARKUP in browser.value("document.body.innerText")
        assert browser.value("document.images.length") == 0

    table = list(csv.reader(io.StringIO(plateau("export").out)))
    assert {len(row) for row in table} == {len(table[0])}
    assert table[1][2].startswith("'=1+1,")
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in table for cell in row)
    stacks = plateau("export", "--format", "folded").out
    assert_inert(stacks)
    assert {line.count(";") for line in stacks.splitlines()} == {24}


def test_hostile_text_from_a_real_run_stays_text(plateau, browser):
    ran = plateau("run", "--name", HOSTILE, "--each", HOSTILE, "--cycle", "true", "--hold", "1h",
                  "--report", "r.html", "--report", "r.md", "--report", "r.xml",
                  "--", "sh", "-c", 'printf %s "$0"; exit 1', HOSTILE)
    assert ran.status == 3 and MARKUP in ran.out.split("last output")[1]
    for text in (ran.out, ran.err, *(path.read_text() for path in plateau.folder.glob("r.*"))):
        assert_inert(text)
    assert MARKUP in ElementTree.parse(plateau.folder / "r.xml").find(".//error").text
    open_cleanly(browser, plateau.folder / "r.html")
    assert MARKUP in browser.texts("#output pre")[0] and MARKUP in browser.value("document.title")


def test_the_keyboard_reads_and_zooms_all_charts_and_walks_the_flame_graph(plateau, browser):
    soak_game(plateau)
    open_report(browser, plateau)
    browser.value(f"document.querySelector('{PLOT}').focus()")
    browser.press("ArrowLeft", "ArrowLeft")
    assert re.search(r"Cycle 5\d\d, \w+", browser.texts("#chart .tip")[0])
    browser.press("+")
    assert len(browser.texts(".reset")) == len(browser.texts(".chart")) > 2
    browser.press("Escape")
    assert browser.texts(".reset") == []
    browser.value("document.querySelector('.flame').focus()")
    browser.press("ArrowDown")
    assert re.fullmatch(r"main at \w+\.c:\d+: \+.*, [\d.]+%", browser.texts(".tools span")[0])
    browser.type(".tools input", "FOLIAGE.c")
    assert "plant_tree" in browser.texts(".flame .found > b")
    assert re.fullmatch(r"Matches hold [\d.]+%", browser.texts(".tools span")[0])
    browser.click(".tools button")
    assert browser.texts(".flame .found") == []
    assert "Suspects" in browser.texts(".contents a") and browser.texts("h2")[-1] == "Next step"


def test_source_is_quoted_only_if_it_is_code_that_has_not_changed(plateau, browser):
    simulate(plateau)
    change(plateau, "UPDATE runs SET started_at = 2000")
    for name, modified, quoted in (("a.c", 1000, True), ("b.c", 3000, False), ("key", 1000, False)):
        source = plateau.folder / name
        source.write_text("".join(f"line <{number}>\r\n" for number in range(1, 20)))
        os.utime(source, (modified, modified))
        change(plateau, "UPDATE frames SET file = ?, line = 9", str(source))
        open_report(browser, plateau)
        assert browser.texts(".source .blamed")[:1] == (["9line <9>"] if quoted else [])


def test_a_run_over_budget_is_never_green(plateau, browser):
    judge(plateau, "--budget", "import/rss_bytes=100MiB", "--warn-over-budget")
    open_report(browser, plateau)
    assert browser.texts(".verdict.unsure .badge") == ["over budget"]
    assert "its budget" in browser.texts("#chart .rule")[0]
