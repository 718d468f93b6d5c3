"""How fast plateau judge reads and judges large recordings, and in how much memory."""

import json
import random
import subprocess
import tempfile
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from tests.support.harness import PLATEAU
from tests.support.umdh_logs import HEAP, write_log

MIB = 1 << 20
START = datetime(2026, 3, 31, 21)
UMDH_BLOCKS = 500_000
UMDH_TRACES = 20_000


@dataclass
class Cost:
    seconds: float
    peak_mib: float


def judge(*files: Path) -> Cost:
    """The best of three. GNU time measures, since a child of ours would start with our peak."""
    costs = []
    for _ in range(3):
        done = subprocess.run(["/usr/bin/time", "-q", "-f", "%e %M", PLATEAU, "judge", *files],
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        assert done.returncode == 1, done.stderr
        seconds, peak_kib = map(float, done.stderr.split())
        costs.append(Cost(seconds, peak_kib / 1024))
    return min(costs, key=lambda cost: cost.seconds)


def umdh(folder: Path, rng: random.Random) -> None:
    """Blocks are in no order of address or trace, which is the worst case."""
    blocks = [(HEAP + 64 * slot, 48, f"BackTrace{trace:X}", 16 * trace)
              for slot in rng.sample(range(4 * UMDH_BLOCKS), UMDH_BLOCKS)
              for trace in [1 + rng.randrange(UMDH_TRACES)]]
    logs = [folder / f"umdh{n}.txt" for n in range(12)]
    for n, log in enumerate(logs):
        leaked = [(HEAP - 64 * (i + 1), 48, "BackTraceFFFFFF", 8) for i in range(1000 * (n + 1))]
        write_log(log, START + timedelta(hours=n), blocks + leaked)
    for count in (6, 12):
        megabytes = sum(log.stat().st_size for log in logs[:count]) / 1e6
        cost = judge(*logs[:count])
        row(f"{count} UMDH logs of {UMDH_BLOCKS:,} blocks, {megabytes:.0f} MB",
            f"{megabytes / cost.seconds:.0f} MB/s", "100 MB/s; memory as for fewer logs", cost)
    for log in logs:
        log.unlink()


def table(folder: Path, rng: random.Random) -> None:
    path = folder / "table.csv"
    with path.open("w") as out:
        out.write("Time,CPU (%),Memory (MiB)\n")
        for i in range(1_000_000):
            out.write(f"{START + timedelta(seconds=i)},12.5,{900 + i / 300 + rng.random():.2f}\n")
    cost = judge(path)
    row("CSV of 1,000,000 dated rows", f"{cost.seconds:.2f} s", "2 s", cost)


def fleet(folder: Path, rng: random.Random, step_s: int) -> None:
    path = folder / "fleet.json"
    times = range(1_774_990_800, 1_774_990_800 + 86400, step_s)
    with path.open("w") as out:
        out.write('{"status":"success","data":{"resultType":"matrix","result":[')
        for pod in range(1000):
            leak = 0 if pod % 10 else 1000
            labels = json.dumps({"__name__": "process_resident_memory_bytes", "pod": f"p{pod}"})
            values = ",".join(f'[{t},"{500 * MIB + leak * (t - times[0]) + rng.getrandbits(20)}"]'
                              for t in times)
            out.write(f'{"," if pod else ""}{{"metric":{labels},"values":[{values}]}}')
        out.write("]}}")
    cost = judge(path)
    row(f"1,000 Prometheus series of a day, a point every {step_s} s", f"{cost.seconds:.2f} s",
        "10 s", cost)


def row(recording: str, measured: str, target: str, cost: Cost) -> None:
    print(f"| {recording} | {measured} | {target} | {cost.peak_mib:.0f} MiB |", flush=True)


def main() -> None:
    print("| Recording | Read, judged and reported | Target | Peak resident |\n|---|---|---|---|")
    rng = random.Random(1)
    with tempfile.TemporaryDirectory() as name:
        umdh(Path(name), rng)
        table(Path(name), rng)
        fleet(Path(name), rng, 60)
        fleet(Path(name), rng, 15)


if __name__ == "__main__":
    main()
