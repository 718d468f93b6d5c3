"""The error rates under --extend, on the series of the verdict's benchmark.

Each is played as runs that were planned for an eighth, a quarter and half of its length, and may
be extended to the whole. So early, many leaks have yet to show and many caches to fill.
"""

import argparse
import csv
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.bench.verdict import score
from tests.bench.verdict.nights import MIB
from tests.bench.verdict.run import tally
from tests.support.harness import target

SHARES = ("0.125", "0.25", "0.5")


class Run(NamedTuple):
    leaks: bool
    planned: str  # its verdict at the planned end
    extended: str


def play(folder: Path, floor: int) -> list[Run]:
    with (folder / "labels.csv").open() as file:
        labels = [label for label in csv.DictReader(file) if label["truth"] != "undecidable"]
    return [Run(label["truth"] == "leak", *line.split()) for label in labels
            for line in subprocess.check_output(
                [target("extend_looks"), folder / f"{label['name']}.csv", str(floor), *SHARES],
                text=True).splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--per-family", type=int, default=10, help="of simulated series")
    args = parser.parse_args()
    runs = []
    for name in (*score.SIMULATED, *score.RECORDED):
        with tempfile.TemporaryDirectory() as folder:
            score.write_set(name, Path(folder), args.seed, args.per_family)
            runs += play(Path(folder), 0 if name in score.SIMULATED else MIB)
    print("| Runs | Leaks called bounded | False alarms |\n|---|---|---|")
    for name, extended in (("Decided at the planned end", False), ("Extended", True)):
        among = [run for run in runs if (run.planned == "undecided") == extended]
        print(f"| {name} | {tally([run.extended == 'bounded' for run in among if run.leaks])}"
              f" | {tally([run.extended == 'leak' for run in among if not run.leaks])} |")


if __name__ == "__main__":
    main()
