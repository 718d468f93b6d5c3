"""What plateau itself costs at a 1 s interval, beside a small and a large idle target.

Usage: ./dev bench overhead [SECONDS]
"""

import signal
import sys
import tempfile
import time
from pathlib import Path

from tests.support.harness import Plateau, target, wait_until

NIGHT_READINGS = 8 * 3600
SETTLE_S = 3  # start-up is paid once a night, so it is left out of the rate


def cpu_s(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def peak_mib(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def own_processes(pid: int) -> list[int]:
    return [pid, int(Path(f"/proc/{pid}/task/{pid}/children").read_text())]


def measure(held_mib: int, probe: str, seconds: float) -> tuple[float, float]:
    """Percent of a core, and peak resident MiB, of plateau and its supervisor together."""
    with tempfile.TemporaryDirectory() as folder:
        plateau = Plateau(Path(folder))
        run = plateau.start("run", "--duration", "8h", "--probe", probe, "--ready", "^ready", "--",
                            target("puppet"), f"hold {held_mib}", "cache 1")
        wait_until(lambda: plateau.query(
            "SELECT 1 FROM readings WHERE series = 'process/rss' AND value >= ?", held_mib << 20))
        time.sleep(SETTLE_S)
        ours = own_processes(run.pid)
        before = sum(map(cpu_s, ours))
        time.sleep(seconds)
        figures = 100 * (sum(map(cpu_s, ours)) - before) / seconds, sum(map(peak_mib, ours))
        run.send_signal(signal.SIGINT)
        plateau.finish(run)
        return figures


def peak_after_a_night() -> float:
    """Eight hours' readings, taken faster. Each look at the verdict so far loads them all."""
    with tempfile.TemporaryDirectory() as folder:
        plateau = Plateau(Path(folder))
        run = plateau.start("run", "--duration", "8h", "--interval", "2ms", "--",
                            target("puppet"), "hold 16")
        while not plateau.query("SELECT 1 FROM samples WHERE n >= ?", NIGHT_READINGS):
            time.sleep(1)
        peak = sum(map(peak_mib, own_processes(run.pid)))
        run.send_signal(signal.SIGINT)
        plateau.finish(run)
        return peak


def main() -> None:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 60
    print("| Target holds | Probe | CPU (target: under 0.5%) | Peak resident (under 20 MiB) |")
    print("|---|---|---|---|")
    for held_mib, probe in ((16, "stacks"), (4096, "stacks")):
        cpu, peak = measure(held_mib, probe, seconds)
        print(f"| {held_mib} MiB | {probe} | {cpu:.2f}% of a core | {peak:.1f} MiB |", flush=True)
    print(f"| 16 MiB, {NIGHT_READINGS:,} readings | stacks | | {peak_after_a_night():.1f} MiB |")


if __name__ == "__main__":
    main()
