"""Keys, clicks and screenshots. One test has them all, because there is one keyboard."""

import base64
import re
import struct
import zlib

from tests.support.harness import target

SCRIPT = """
function cycle()
  window.key("F9")
  target.expect("^key F9")
end
function teardown()
  window.key("ctrl+n")
  window.type("Aß")
  window.click(12, 34)
  target.expect("^click")
  window.screenshot("end")
end
"""


def test_window_takes_input_and_is_asked_to_close(plateau):
    (plateau.folder / "s.lua").write_text(SCRIPT)
    result = plateau("run", "--format", "json", "--report", "r.html", "--scenario", "s.lua",
                     "--cycles", 3, "--", target("windowed"))
    assert result.json["run"]["end"] == "completed", result.json["run"]
    [log] = (plateau.folder / "plateau.db-logs").iterdir()
    assert log.read_text().splitlines() == ["key F9"] * 3 + [
        "key ctrl+n", "character 65", "character 223", "click 12 34", "closed"]
    page = (plateau.folder / "r.html").read_text()
    png = base64.b64decode(re.findall(r"data:image/png;base64,([^\"]+)", page)[0])
    assert struct.unpack(">II", png[16:24]) == (200, 100)
    assert zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4:])[1:4] == b"\xff\0\0"


def test_virtual_display_is_refused(plateau):
    result = plateau("run", "--display", "virtual", "--key", "F9", "--", target("windowed"))
    assert result.status == 2
    assert "no virtual display" in " ".join((result.out + result.err).split())
