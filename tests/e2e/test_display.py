"""Keys, clicks and screenshots, on a virtual display."""

import base64
import re
import struct
import zlib

import pytest

from tests.support.harness import is_running, target

WINDOWED = target("windowed")
VIRTUAL = "run", "--format", "json", "--display", "virtual", "--probe", "off"


def play(plateau, source, *program):
    (plateau.folder / "test.lua").write_text(source)
    return plateau(*VIRTUAL, "--scenario", "test.lua", "--cycles", 1, "--", *program)


def screenshots(plateau):
    """The size and first pixel of each in the report."""
    found = []
    for text in re.findall('"data:image/png;base64,(.*?)"', plateau("report", "--format=html").out):
        png = base64.b64decode(text, validate=True)
        pixels = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4:])
        found.append((*struct.unpack(">II", png[16:24]), pixels[1:4].hex()))
    return found


def test_a_key_is_a_cycle_and_replays(plateau):
    result = plateau(*VIRTUAL, "--key", "Ctrl+{}", "--each", "N,F5", "--expect",
                     r"^key ctrl\+(n|F5)$", "--cycles", 6, "--", "sh", "-c", '"$0"; :', WINDOWED)
    for each in result, plateau("run", "--format", "json", "--replay", 1):
        assert (each.json["run"]["end"], each.json["run"]["cycles"]) == ("completed", 6)


def test_a_slow_game_that_polls_its_keys_loses_none(plateau):
    result = play(plateau, """function cycle()
        window.type("aaB é\\n")
        for name in ("a a B space eacute Return"):gmatch("%S+") do
          assert(target.expect("^key (.*)") == name)
        end
        window.click(12, 34, "right")
        target.expect("^click 12 34 3$")
        window.screenshot("<shot>")
    end""", WINDOWED, "slow")
    assert result.json["run"]["end"] == "completed", result.err
    assert screenshots(plateau) == [(200, 100, "ff0000")]


@pytest.mark.parametrize("key, end", [("F1", "crashed"), ("F2", "hung")])
def test_a_failure_puts_a_screenshot_in_the_report(plateau, key, end):
    result = play(plateau, f'function cycle() window.key("{key}") target.expect("^key", 1) end',
                  WINDOWED)
    assert (result.status, result.json["run"]["end"]) == (3, end)
    assert screenshots(plateau) == [(200, 100, "ff0000")]


def test_each_program_has_its_own_window(plateau):
    result = play(plateau, f"""function cycle()
        window.wait()
        local other = target.launch {{ "{WINDOWED}", role = "other" }}
        other.window.key("x") window.key("y")
        assert(other:expect("^key (.*)") == "x" and target.expect("^key (.*)") == "y")
        for _ = 1, 20 do window.screenshot() end
    end""", WINDOWED)
    assert result.json["run"]["end"] == "completed", result.err
    assert len(screenshots(plateau)) == 16


def test_the_display_is_private_and_goes_with_the_run(plateau):
    result = play(plateau, f"""function cycle()
        assert(try_shell("XAUTHORITY=/dev/null exec {WINDOWED}") == 1)
        shell('grep -lsF -- "$XAUTHORITY" /proc/[0-9]*/cmdline | cut -d/ -f3 > pids')
    end""", "cat")
    assert result.json["run"]["end"] == "completed", result.err
    pids = (plateau.folder / "pids").read_text().split()
    assert pids and not any(is_running(int(pid)) for pid in pids)


@pytest.mark.parametrize("call, program, status, cause", [
    ('window.key("nosuch")', WINDOWED, 2, "there is no key 'nosuch'"),
    ("window.click(200, 0)", WINDOWED, 2, "outside the window"),
    ('window.wait("200ms")', "cat", 3, "the target has no window after"),
])
def test_what_cannot_be_done_is_named(plateau, call, program, status, cause):
    result = play(plateau, f"function cycle() {call} end", program)
    assert result.status == status and cause in result.json["run"]["end_detail"]


def test_what_is_missing_is_named(plateau):
    plateau.env.pop("DISPLAY", None)
    assert "use --display virtual" in plateau("run", "--key", "a", "--", "cat").err
    plateau.env["PATH"] = ""
    plateau(*VIRTUAL, "--", WINDOWED).assert_refused("package xvfb")
