"""What it costs one daemon to watch many processes at 1 Hz.

Each process changes its memory every second, so that every reading has something to store, and
/metrics is scraped every 15 s. The figures are the kernel's, for the daemon with all its threads.

Usage: ./dev bench daemon [PROCESSES [SECONDS]]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from tests.support.daemon import Daemon
from tests.support.harness import Plateau, wait_until
from tests.support.puppet import start_outside
from tests.support.receivers import fetch

SCRAPE_EVERY_S = 15
PARTS = 4


def cpu_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def status_mib(pid: int, key: str) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{key}:")[1].split()[0]) / 1024


def measure(plateau: Plateau, count: int, seconds: int) -> None:
    services = [start_outside(plateau) for _ in range(count)]
    for n, service in enumerate(services):
        (plateau.folder / f"{n}.pid").write_text(str(service.pid))
    daemon = Daemon(plateau, {"sessions": [{"name": f"service-{n}", "pid-file": f"{n}.pid"}
                                           for n in range(count)]})
    pid = daemon.process.pid
    wait_until(lambda: plateau.query("SELECT 1 FROM runs WHERE id = ?", count))
    began_s, parts = time.monotonic(), []
    marks = [(began_s, cpu_s(pid))]
    for second in range(1, seconds + 1):
        for service in services:
            assert service.stdin and service.stdout
            os.write(service.stdin.fileno(), b"leak 4096\n")
            os.read(service.stdout.fileno(), 4096)
        if second % SCRAPE_EVERY_S == 0:
            fetch(f"{daemon.url}/metrics")
        time.sleep(max(0, began_s + second - time.monotonic()))
        if second % (seconds // PARTS) == 0:
            marks.append((time.monotonic(), cpu_s(pid)))
            parts.append((status_mib(pid, "VmRSS"), len(os.listdir(f"/proc/{pid}/fd"))))
    peak_mib = status_mib(pid, "VmHWM")
    [(rate,)] = plateau.query("SELECT min(rate) FROM (SELECT max(n) / max(time_s) AS rate"
                              " FROM samples GROUP BY run_id)")
    stopping_s = time.monotonic()
    daemon.stop()

    def share(a: tuple[float, float], b: tuple[float, float]) -> str:
        return f"{(b[1] - a[1]) / (b[0] - a[0]):.1%}"

    print(f"| {count} processes for {seconds} s | Measured | By quarter | Target |")
    print("|---|---|---|---|")
    print(f"| Share of a core | {share(marks[0], marks[-1])} "
          f"| {', '.join(map(share, marks, marks[1:]))} | under 10% |")
    print(f"| Peak resident MiB | {peak_mib:.1f} "
          f"| {', '.join(f'{mib:.1f}' for mib, _ in parts)} | under 100 |")
    print(f"| Descriptors | {parts[-1][1]} | {', '.join(str(fds) for _, fds in parts)} | flat |")
    print(f"| Readings a second, of the least read | {rate:.2f} | | 1 |")
    print(f"| Stopping, with every report | {time.monotonic() - stopping_s:.1f} s | | |")


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    seconds = int(sys.argv[2]) if len(sys.argv) > 2 else 80
    with tempfile.TemporaryDirectory() as folder:
        plateau = Plateau(Path(folder))
        try:
            measure(plateau, count, seconds)
        finally:
            plateau.close()


if __name__ == "__main__":
    main()
