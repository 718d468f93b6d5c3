"""How long the digest and the dashboard of many runs take."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tests.support.daemon import Daemon
from tests.support.harness import Plateau
from tests.support.receivers import fetch
from tests.support.reports import KIB, change, copy_run, simulate

REPEATS = 5


def median_s(render: Callable[[], str]) -> float:
    times = []
    for _ in range(REPEATS):
        started = time.monotonic()
        text = render()
        times.append(time.monotonic() - started)
        if "Back again" not in text:
            sys.exit("the page does not tell of the planted leak")
    return statistics.median(times)


def store_runs(plateau: Plateau, runs: int, sessions: int) -> None:
    """Each session's leak comes and goes, in turns of five runs. Its last run has readings."""
    for run, leak_per_load in ((1, 0), (2, 60 * KIB)):
        simulate(plateau, leak_per_load)
        plateau("report", run, "--debug-dir", ".")  # which stores its summary
    for session in range(sessions):
        for turn in range(runs // sessions // 5):
            copy_run(plateau, 1 + turn % 2, 5, f"session {session}")
        simulate(plateau)
        change(plateau, "UPDATE runs SET name = ? WHERE id = (SELECT max(id) FROM runs)",
               f"session {session}")
        plateau("report", "--debug-dir", ".")


def measure(runs: int, sessions: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        plateau = Plateau(Path(folder))
        try:
            store_runs(plateau, runs, sessions)
            digest = median_s(lambda: plateau("report", "--since", "1d", "--format", "html").out)
            daemon = Daemon(plateau, {"sessions": [{"name": "absent", "pid-file": "absent.pid"}]})
            dashboard = median_s(lambda: fetch(daemon.url).text)
            daemon.stop()
        finally:
            plateau.close()
    return digest, dashboard


def main() -> None:
    print("| Runs | Sessions | The digest | The dashboard |\n|---|---|---|---|")
    for runs, sessions in ((200, 1), (2000, 1), (2000, 20)):
        digest, dashboard = measure(runs, sessions)
        print(f"| {runs} | {sessions} | {digest:.2f} s | {dashboard:.2f} s |")
    print("The target for 2,000 runs is under 1 s each.")


if __name__ == "__main__":
    main()
