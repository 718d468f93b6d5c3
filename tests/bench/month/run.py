"""A simulated month of a daemon: thirty nights of a game, and a service around the clock.

The game leaks on five nights, and the service from its twentieth day. Runs are thinned after three
days and dropped after fourteen.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.harness import Plateau, target

LEAKING_NIGHTS = list(range(18, 23))
LOBBY_LEAKS_FROM_H = 20 * 24


def measure(plateau: Plateau) -> bool:
    began_s = time.monotonic()
    sizes = subprocess.run([target("simulated_month"), plateau.db], env={**os.environ, "TZ": "UTC"},
                           check=True, stdout=subprocess.PIPE).stdout.split()
    took_s = time.monotonic() - began_s
    peak_mib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    lobby, *nights = [plateau("report", run["id"], "--format", "json").json
                      for run in plateau("list", "--format", "json").json["runs"]]
    leaking = [n for n, night in enumerate(nights) if night["verdict"] == "leak"]
    bounded = sum(night["verdict"] == "bounded" for night in nights)
    alerted = [n for n, night in enumerate(nights) for _ in night["alerts"]]
    delays_h = [round(alert["time_s"] / 3600 - LOBBY_LEAKS_FROM_H, 1) for alert in lobby["alerts"]]

    print("| A simulated month | Measured | Truth |\n|---|---|---|")
    print(f"| Nights called bounded | {bounded} | {len(nights) - len(LEAKING_NIGHTS)} |")
    print(f"| Nights called a leak | {leaking} | {LEAKING_NIGHTS} |")
    print(f"| Nights of the alerts | {alerted} | {LEAKING_NIGHTS} |")
    print(f"| The service | {lobby['verdict']} | leak |")
    print(f"| Its alerts, in hours after the leak began | {delays_h} | one |")
    weekly = ", ".join(f"{int(size) / 1e6:.0f}" for size in [*sizes[6::7], sizes[-1]])
    print(f"| Database MB after each week, and at the end | {weekly} | |")
    print(f"| Time, and peak resident memory | {took_s:.0f} s, {peak_mib:.0f} MiB | |")
    return (leaking == alerted == LEAKING_NIGHTS and bounded + len(leaking) == len(nights)
            and lobby["verdict"] == "leak" and len(delays_h) == 1 and delays_h[0] > 0)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if measure(Plateau(Path(folder))) else "a result is not the expected one")


if __name__ == "__main__":
    main()
