"""What a cycle costs, and whether plateau's own memory stays flat over many.

Each cycle sends a line to `cat` and waits for it; its time includes the reading and the store.

Usage: ./dev bench cycles [CYCLES]
"""

import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from tests.support.harness import Plateau

PARTS = 10
SCRIPT = """
function cycle(n)
  level(n % 2 == 0 and "even" or "odd")
  target.send("line " .. n)
  target.expect("^line ([0-9]+)")
  if n % param("every", 1) == 0 then
    local file <close> = io.open("/proc/self/status")
    print("resident", file:read("a"):match("RssAnon:%s*(%d+)"))
  end
end
"""


@dataclass
class Figures:
    cycle_ms: float
    report_s: float
    mib_by_part: list[float]  # the median of each tenth of the run


def measure(cycles: int, probe: str) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        plateau = Plateau(Path(folder))
        (plateau.folder / "trivial.lua").write_text(SCRIPT)
        began = time.monotonic()
        result = plateau("run", "--scenario", "trivial.lua", "--param", f"every={cycles // 200}",
                         "--cycles", cycles, "--probe", probe, "--format", "json", "--", "cat")
        elapsed_s = time.monotonic() - began
    run = result.json["run"]
    assert (run["end"], run["cycles"]) == ("completed", cycles), result.err
    mib = [int(line.split()[1]) / 1024 for line in result.err.splitlines()
           if line.startswith("resident")]
    size = len(mib) // PARTS
    return Figures(1000 * run["duration_s"] / cycles, elapsed_s - run["duration_s"],
                   [median(mib[part * size:(part + 1) * size]) for part in range(PARTS)])


def main() -> None:
    cycles = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    print(f"| Probe, {cycles:,} cycles | A cycle (target: under 1 ms) "
          "| Anonymous MiB in each tenth of the run (target: flat) | Report |")
    print("|---|---|---|---|")
    for probe in ("off", "stacks"):
        figures = measure(cycles, probe)
        memory = ", ".join(f"{mib:.1f}" for mib in figures.mib_by_part)
        print(f"| {probe} | {figures.cycle_ms:.3f} ms | {memory} | {figures.report_s:.1f} s |",
              flush=True)


if __name__ == "__main__":
    main()
