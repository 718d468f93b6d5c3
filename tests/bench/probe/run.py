"""What the allocation probe costs, beside heaptrack.

Usage: ./dev bench probe [cpu] [frames] [memory] [snapshot] [database] [WORKLOAD...]

Times are CPU times. Each workload is repeated within one process, for at least ten seconds alone.
Runs alone and under plateau take turns, since a virtual machine's speed drifts.
"In all" counts every process of the tool, from its start to its report. heaptrack would take
minutes, so it gets a share of the rounds, and what it adds to an empty program is not scaled up.
"""

import math
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from tests.support.harness import BUILD, PLATEAU, Plateau, target

LEAST_S = 10
PAIRS = 5
HEAPTRACK_PARTS = 20
FRAMES = 2000
MIB = 1 << 20
NIGHT_READINGS, NIGHT_CYCLES = 8 * 3600, 960
WORKLOADS = Path(__file__).parent / "workloads"
ALLOCBENCH = target("allocbench")
PYTHON = [sys.executable, WORKLOADS / "parse.py"]
ENVIRONMENT = {**os.environ, "PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "1"}

Command = Sequence[object]


@dataclass
class Workload:
    command: Callable[[int], Command]  # for a number of rounds
    least_advantage: int  # over heaptrack
    most_slowdown: float | None = None


@dataclass
class Cost:
    target_s: float
    all_s: float


CPU_WORKLOADS = {
    "churn": Workload(lambda n: [ALLOCBENCH, "churn", 5_000_000 * n], 35, 1.35),
    "cross": Workload(lambda n: [ALLOCBENCH, "cross", 5_000_000 * n], 35),
    "live": Workload(lambda n: [ALLOCBENCH, "live", 5_000_000, n], 10),
    "sqlite3": Workload(
        lambda n: ["sqlite3", ":memory:", *[f".read '{WORKLOADS / 'index.sql'}'"] * n], 10, 1.1),
    "Lua": Workload(lambda n: ["lua5.4", WORKLOADS / "trees.lua", n], 10, 1.35),
    "Python": Workload(lambda n: [*PYTHON, n], 10, 1.35),
    "Perl": Workload(lambda n: ["perl", WORKLOADS / "hashes.pl", n], 10),
}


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


def mean(costs: Sequence[Cost]) -> Cost:
    return Cost(fmean(cost.target_s for cost in costs), fmean(cost.all_s for cost in costs))


def heaptrack_s(command: Command) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return cpu_s(["heaptrack", "-o", "profile", *command], Path(folder))


def measure_cpu() -> None:
    print("| Workload | Alone | plateau, in the target | In all | Least and most | heaptrack |"
          " It adds this many times as much |")
    print("|---|---|---|---|---|---|---|")
    empty_s = heaptrack_s(["/bin/true"])
    for name in [name for name in CPU_WORKLOADS if name in sys.argv] or CPU_WORKLOADS:
        work = CPU_WORKLOADS[name]
        rounds = math.ceil(1.4 * LEAST_S / run(work.command(1), None)[0].all_s)
        pairs = [[run(work.command(rounds), probe)[0] for probe in (None, "stacks")]
                 for _ in range(PAIRS)]
        ratios = [under.all_s / alone.all_s for alone, under in pairs]
        native, probed = map(mean, zip(*pairs))
        share = math.ceil(rounds / HEAPTRACK_PARTS)
        traced_s = empty_s + (heaptrack_s(work.command(share)) - empty_s) * rounds / share
        most = f" (at most {work.most_slowdown})" if work.most_slowdown else ""
        print(f"| {name} | {native.all_s:.1f} s | {probed.target_s / native.target_s:.2f}×"
              f" | {probed.all_s / native.all_s:.2f}×{most}"
              f" | {min(ratios):.2f} to {max(ratios):.2f} | {traced_s / native.all_s:.1f}×"
              f" | {(traced_s - native.all_s) / (probed.all_s - native.all_s):.0f}"
              f" (at least {work.least_advantage}) |", flush=True)


def measure_frames() -> None:
    """From when a frame is due until its allocations are done; and its CPU time, which other work
    on the machine disturbs less."""
    print("| Frames of 16 ms | Median | 99.9th percentile (within 1 ms of alone) | CPU: median"
          " | 99.9th percentile |\n|---|---|---|---|---|")
    for name, probe in (("Alone", None), ("Under plateau", "stacks")):
        times_ms = [int(ns) / 1e6 for ns in run([ALLOCBENCH, "frames", FRAMES], probe)[1].split()]
        cells = [f"{sorted(times_ms[clock::2])[math.ceil(share * FRAMES) - 1]:.2f} ms"
                 for clock in (0, 1) for share in (0.5, 0.999)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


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
    "cpu": measure_cpu, "frames": measure_frames, "memory": measure_memory,
    "snapshot": measure_snapshot, "database": measure_database,
}

if __name__ == "__main__":
    for part in [word for word in sys.argv[1:] if word not in CPU_WORKLOADS] or PARTS:
        PARTS[part]()
        print()
