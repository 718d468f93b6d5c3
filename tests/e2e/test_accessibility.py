"""Every kind of page: contrast, the keyboard, ids, and print."""

import math
import time

import pytest

from tests.support.daemon import Daemon
from tests.support.harness import target
from tests.support.reports import change, judge, soak_engine

# For each text that shows: its contrast by WCAG 2, with what lies behind it, and the text.
CONTRASTS = """(() => {
  const pixel = document.createElement('canvas').getContext('2d', {willReadFrequently: true});
  const luminance = (colours) => {
    for (const colour of colours) { pixel.fillStyle = colour; pixel.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data].map((value) => value / 255)
      .map((v) => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const found = [];
  for (const e of document.querySelectorAll('main *')) {
    const text = e.placeholder || [...e.childNodes].map((node) => node.data ?? '').join('').trim();
    const colour = getComputedStyle(e, e.placeholder ? '::placeholder' : null).color;
    if (!text || !e.checkVisibility() || colour == 'rgba(0, 0, 0, 0)') continue;
    const behind = [];
    for (let p = e; p; p = p.parentElement) behind.unshift(getComputedStyle(p).backgroundColor);
    const ratio = luminance(behind) / luminance([...behind, colour]);
    found.push([Math.max(ratio, 1 / ratio), text]);
  }
  return found;
})()"""
CONTROLS = """[...document.querySelectorAll(
  'a[href], button, input, summary, .plot, .flame, .source, .table')].filter((e) =>
    e.checkVisibility() && (!e.matches('.source, .table') || e.scrollWidth > e.clientWidth))"""
UNFOLD = "document.querySelectorAll('details').forEach((fold) => fold.open = true)"
PAPER_PX = 739, 979  # Letter, within Chromium's margins


def soak_two_roles(plateau):
    (plateau.folder / "two.lua").write_text(f"""
        local programs = {{}}
        for role, bytes in pairs {{ server = "20000", bot = "9000" }} do
          programs[role] = target.launch {{ [[{target("engine")}]], bytes, bytes, role = role }}
        end
        function cycle()
          for _, program in pairs(programs) do program:send("load") program:expect("^done") end
        end""")
    assert plateau("run", "--name", "two", "--cycles", 150, "--scenario", "two.lua").status == 1


def check(browser, page):
    for dark in (False, True):
        browser.open(page, dark=dark, width=400 if dark else 1200)
        browser.value(UNFOLD)
        assert min(browser.value(CONTRASTS))[0] >= 4.5, (page, min(browser.value(CONTRASTS)))
    ids = browser.value("[...document.querySelectorAll('[id]')].map((e) => e.id)")
    assert len(ids) == len(set(ids))

    browser.open(page, width=400)
    browser.value("addEventListener('focusin', ({target}) => target.reached = true)")
    browser.press(*["Tab"] * (browser.value(f"{CONTROLS}.length") + 1))
    assert browser.value(f"{CONTROLS}.filter((e) => !e.reached).map((e) => e.outerHTML)") == []

    browser.open(page, width=PAPER_PX[0])
    pages = browser.printed_pages()
    browser.call("Emulation.setEmulatedMedia", media="print")
    assert browser.value("[...document.querySelectorAll('.table, pre')]"
                         ".every((e) => e.scrollWidth <= e.clientWidth)")
    assert 0 < pages <= math.ceil(1.15 * browser.box("main")["height"] / PAPER_PX[1])


@pytest.mark.long
def test_each_page_is_legible_within_reach_of_the_keyboard_and_prints_without_gaps(
        plateau, browser):
    soak_two_roles(plateau)
    soak_engine(plateau, 20000, 0)
    soak_engine(plateau, 0, 0)
    judge(plateau, rows=5)
    change(plateau, "UPDATE runs SET started_at = ?", time.time())
    plateau("compare", 2, 3, "--report", "compare.html")
    plateau("report", "--since", "1d", "--report", "digest.html")
    for name in ("plateau-1", "plateau-3", "compare", "digest"):
        check(browser, plateau.folder / f"{name}.html")
    daemon = Daemon(plateau, {"sessions": [{"name": "absent", "pid-file": "absent.pid"}]})
    check(browser, daemon.url)
    assert len(browser.texts(".tile .chart")) == 3
    daemon.stop()
