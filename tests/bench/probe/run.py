"""What the allocation probe costs, beside heaptrack.

Usage: ./dev bench probe [cpu] [memory] [snapshot] [database]

Times are CPU times, and the least of several interleaved rounds; heaptrack runs once. "In the
target" is the measured program's own. "In all" adds every process of the tool, from its start to
its report.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.support.harness import BUILD, PLATEAU, Plateau, target

ROUNDS = 7
MIB = 1 << 20
NIGHT_READINGS, NIGHT_CYCLES = 8 * 3600, 960
WORKLOADS = Path(__file__).parent / "workloads"
ALLOCBENCH = target("allocbench")
PYTHON = [sys.executable, WORKLOADS / "parse.py"]
ENVIRONMENT = {**os.environ, "PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "1"}

Command = Sequence[object]


@dataclass
class Workload:
    name: str
    command: Command
    least_advantage: int  # over heaptrack
    most_slowdown: float | None = None


@dataclass
class Cost:
    target_s: float
    all_s: float


CPU_WORKLOADS = [
    Workload("allocbench churn", [ALLOCBENCH, "churn"], 30),
    Workload("allocbench cross", [ALLOCBENCH, "cross"], 30),
    Workload("allocbench live", [ALLOCBENCH, "live"], 10),
    Workload("sqlite3", ["sqlite3", ":memory:", f".read '{WORKLOADS / 'index.sql'}'"], 10, 1.15),
    Workload("Lua", ["lua5.4", WORKLOADS / "trees.lua"], 10, 1.5),
    Workload("Python", PYTHON, 10, 1.6),
]
MOST_SLOWDOWN_OF_COUNTS = 1.08


def cpu_s(command: Command, folder: Path) -> float:
    process = subprocess.Popen([str(word) for word in command], cwd=folder, env=ENVIRONMENT,
                               stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL)
    usage = os.wait4(process.pid, 0)[2]
    return float(usage.ru_utime + usage.ru_stime)


def run(command: Command, probe: str | None) -> tuple[Cost, str]:
    """Under `plateau run`, or alone; with what the program printed."""
    tool = [PLATEAU, "run", "--probe", probe, "--"] if probe else []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        all_s = cpu_s([*tool, "bash", "-c", '"$@" >out && times >times', "-", *command], folder)
        of_children = re.findall(r"(\d+)m([\d.]+)s", (folder / "times").read_text())[2:]
        target_s = sum(60 * int(minutes) + float(seconds) for minutes, seconds in of_children)
        return Cost(target_s, all_s), (folder / "out").read_text()


def least_costs(command: Command, probes: Sequence[str | None]) -> list[Cost]:
    rounds = [[run(command, probe)[0] for probe in probes] for _ in range(ROUNDS)]
    return [Cost(min(cost.target_s for cost in costs), min(cost.all_s for cost in costs))
            for costs in zip(*rounds)]


def slowdown(cost: Cost, native: Cost, most: float | None) -> str:
    return f"{cost.target_s / native.target_s:.2f}×" + (f" (at most {most})" if most else "")


def measure_cpu() -> None:
    print("| Workload | Alone | `counts`, in the target | `stacks`, in the target | heaptrack |"
          " heaptrack adds this many times what `stacks` adds: in the target | In all |")
    print("|---|---|---|---|---|---|---|")
    for work in CPU_WORKLOADS:
        native, counts, stacks = least_costs(work.command, [None, "counts", "stacks"])
        with tempfile.TemporaryDirectory() as folder:
            heaptrack_s = cpu_s(["heaptrack", "-o", "profile", *work.command], Path(folder))
        added_s = heaptrack_s - native.target_s
        print(f"| {work.name} | {native.target_s:.2f} s"
              f" | {slowdown(counts, native, work.most_slowdown and MOST_SLOWDOWN_OF_COUNTS)}"
              f" | {slowdown(stacks, native, work.most_slowdown)}"
              f" | {heaptrack_s / native.target_s:.1f}×"
              f" | {added_s / (stacks.target_s - native.target_s):.0f}"
              f" (at least {work.least_advantage})"
              f" | {added_s / (stacks.all_s - native.all_s):.0f} |", flush=True)


def measure_memory() -> None:
    def peak_mib(blocks: int, probe: str | None) -> float:
        return int(run([ALLOCBENCH, "live", blocks], probe)[1].split("peak_rss_kib=")[1]) / 1024

    print("| Live blocks | Heap's span | Added resident memory | At most |\n|---|---|---|---|")
    for blocks in (50_000, 5_000_000, 20_000_000):
        native = peak_mib(blocks, None)
        span = native - peak_mib(1, None) - 8 * blocks / MIB  # less its table of pointers
        print(f"| {blocks:,} | {span:.0f} MiB | {peak_mib(blocks, 'stacks') - native:.1f} MiB"
              f" | {span / 4 + 32:.1f} MiB |", flush=True)


def measure_snapshot() -> None:
    blocks, cohorts, seconds = subprocess.check_output(
        [target("snapshot_bench"), BUILD / "lib/plateau/libplateau-probe.so", ALLOCBENCH,
         "hold"]).split()
    print("| Live blocks | Pairs of stack and epoch | Snapshot with census (at most 250 ms) |")
    print(f"|---|---|---|\n| {int(blocks):,} | {int(cohorts):,} | {1000 * float(seconds):.0f} ms |")


def measure_database() -> None:
    """A night's cycles at a faster pace. The readings' share is scaled to one of every series in
    each second of eight hours."""
    with tempfile.TemporaryDirectory() as folder:
        plateau = Plateau(Path(folder))
        plateau.env.update(ENVIRONMENT)
        plateau("run", "--cycles", NIGHT_CYCLES, "--interval", "1ms", "--hold", "20ms", "--send",
                "go", "--expect", "^done", "--", *PYTHON, "--driven")
        (values, series), = plateau.query("SELECT count(*), count(DISTINCT series) FROM readings")
        (readings_bytes,), = plateau.query(
            "SELECT sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name)"
            " WHERE tbl_name IN ('samples', 'changes')")
        (stacks,), = plateau.query("SELECT count(*) FROM stacks")
        size = plateau.db.stat().st_size
    night = size + readings_bytes * (NIGHT_READINGS * series / values - 1)
    print("| Python, cycles | Stacks | Series | Values | Database |"
          " Scaled to eight hours (under 50 MB) |\n|---|---|---|---|---|---|")
    print(f"| {NIGHT_CYCLES} | {stacks:,} | {series} | {values:,} | {size / 1e6:.1f} MB"
          f" | {night / 1e6:.1f} MB |")


PARTS: dict[str, Callable[[], None]] = {
    "cpu": measure_cpu, "memory": measure_memory, "snapshot": measure_snapshot,
    "database": measure_database,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
        print()
