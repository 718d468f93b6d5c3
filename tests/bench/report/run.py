"""How long the HTML report of a night and of a week takes, and how large it is."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.harness import PLATEAU, target

STACKS = 50_000
LEAK_PER_LOAD = 61 * 1024
NIGHT_H, WEEK_H = 12, 168


@dataclass
class Cost:
    wall_s: float
    cpu_s: float
    memory_mib: float
    page_mb: float


def report_once(db: Path) -> Cost:
    page, findings = db.with_suffix(".html"), db.with_suffix(".json")
    started = time.monotonic()
    process = subprocess.Popen([PLATEAU, "report", "--db", db, "--report", page,
                                "--report", findings], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.monotonic() - started
    process.returncode = status
    if status or not json.loads(findings.read_text())["suspects"]:
        sys.exit("the report failed, or missed the planted leak")
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024,
                page.stat().st_size / 1e6)


def measure(hours: int, repeats: int) -> Cost:
    """The run with the median time."""
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "simulated.db")
        subprocess.run([target("simulated_night"), db, str(hours), str(STACKS),
                        str(LEAK_PER_LOAD)], check=True)
        costs = sorted((report_once(db) for _ in range(repeats)), key=lambda cost: cost.wall_s)
    return costs[repeats // 2]


def main() -> None:
    night, week = measure(NIGHT_H, 5), measure(WEEK_H, 1)
    print("| Report at 1 Hz, 33 series, 50,000 stacks | Measured | Target |\n|---|---|---|")
    print(f"| 12 hours: time | {night.wall_s:.2f} s ({night.cpu_s:.2f} s of CPU) | under 2 s |")
    print(f"| 12 hours: page | {night.page_mb:.2f} MB | under 2 MB |")
    print(f"| 12 hours: memory | {night.memory_mib:.0f} MiB | |")
    print(f"| A week: time | {week.wall_s:.2f} s, {week.wall_s / night.wall_s:.1f} times as long "
          f"| at most {WEEK_H // NIGHT_H} times |")
    print(f"| A week: page | {week.page_mb:.2f} MB | |")
    print(f"| A week: memory | {week.memory_mib:.0f} MiB | |")


if __name__ == "__main__":
    main()
