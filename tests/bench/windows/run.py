"""What the probe DLL adds to a malloc and its free, under Wine."""

import tempfile
from pathlib import Path

from tests.support.harness import Plateau, target

FRAMES = 20
ROUNDS = 3


def nanoseconds(probe: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        plateau = Plateau(Path(folder))
        plateau("run", "--probe", probe, "--", target("allocbench"), FRAMES)
        [log] = Path(folder, "plateau.db-logs").iterdir()
        return float(log.read_text())


def main() -> None:
    rounds = [{probe: nanoseconds(probe) for probe in ("off", "counts", "stacks")}
              for _ in range(ROUNDS)]
    least = {probe: min(each[probe] for each in rounds) for probe in rounds[0]}
    print(f"malloc and free, {FRAMES} frames deep: {least['off']:.0f} ns without the probe")
    for probe in ("counts", "stacks"):
        print(f"--probe {probe} adds {least[probe] - least['off']:.0f} ns")


if __name__ == "__main__":
    main()
