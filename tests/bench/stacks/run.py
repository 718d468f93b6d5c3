"""How often the verdict on call stacks is right, and what a night of snapshots costs.

Usage: ./dev bench stacks [FIRST_SEED]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.harness import target


def measure(*words: object) -> dict[str, float]:
    command = [str(word) for word in (target("stacks_bench"), *words)]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    return {name: float(number) for name, number in map(str.split, lines)}


def share(counts: dict[str, float], prefix: str, runs: int) -> str:
    found = [count for name, count in counts.items() if name.startswith(prefix)]
    return f"{sum(found) / len(found) / runs:.1%}"


def print_verdicts(seed: int) -> None:
    print("| Snapshots | Bounded stacks | Runs | Runs with a false alarm (target: 1%) "
          "| Leaks named | Leaks confirmed |")
    print("|---|---|---|---|---|---|")
    for snapshots, stacks, runs in ((100, 120, 1000), (100, 5000, 100), (30, 120, 1000),
                                    (6, 24, 1000), (4, 24, 1000)):
        counts = measure("verdicts", runs, stacks, snapshots, seed)
        print(f"| {snapshots} | {stacks} | {runs} | {counts['false_alarms'] / runs:.1%} "
              f"| {share(counts, 'leak.named', runs)} | {share(counts, 'leak.confirmed', runs)} |",
              flush=True)


def print_nights() -> None:
    print("| Stacks | Changing at every snapshot | Snapshots kept | Database (under 50 MB) "
          "| Loading (under 1 s) | Judging |")
    print("|---|---|---|---|---|---|")
    for stacks, changing in ((50000, 500), (50000, 5000), (50000, 15000)):
        with tempfile.TemporaryDirectory() as folder:
            db = Path(folder) / "night.db"
            night = measure("night", db, stacks, changing)
            print(f"| {stacks} | {changing} | {night['snapshots']:.0f} "
                  f"| {db.stat().st_size / 1e6:.1f} MB | {night['load_s']:.2f} s "
                  f"| {night['judge_s']:.2f} s |", flush=True)


if __name__ == "__main__":
    print_verdicts(int(sys.argv[1]) if len(sys.argv) > 1 else 1000000)
    print()
    print_nights()
