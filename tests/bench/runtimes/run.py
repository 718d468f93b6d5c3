"""What seeing into a runtime costs: the CPU time of an allocating program under `plateau run`, over
its time alone. Each workload builds and drops trees for a line of input, and prints its CPU time.

These are the first cycles of a run that is planned for a night. The two run side by side, so that
other work on the machine slows both alike.

usage: ./dev bench runtimes [NAME...]
"""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.harness import PLATEAU, SERVERS

WORKLOADS = Path(__file__).parent / "workloads"
CYCLES = 100
PLANNED_CYCLES = 1_000_000
REPEATS = 3


def command_for(name: str, folder: Path) -> list[str]:
    if name == "go":
        subprocess.run([SERVERS / "usr/lib/go-1.19/bin/go", "build", "-o", folder,
                        WORKLOADS / "trees.go"], check=True,
                       env={"GOCACHE": str(folder / "cache"), "GOPATH": str(folder)})
        return [str(folder / "trees")]
    if name == "java":
        subprocess.run(["javac", "-d", folder, WORKLOADS / "Trees.java"], check=True)
        return ["java", "-cp", str(folder), "Trees"]
    if name == "python":
        return ["/usr/bin/python3", str(WORKLOADS / "trees.py")]
    return [name, str(WORKLOADS / ("trees.cjs" if name == "node" else "trees.lua"))]


def cpu_alone(command: list[str]) -> float:
    ran = subprocess.run(command, input=b"\n" * CYCLES, capture_output=True, check=True)
    return float(ran.stdout.split()[-1])


def cpu_under_plateau(command: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            [str(PLATEAU), "run", "--cycles", str(PLANNED_CYCLES), "--send", "load",
             "--expect", "done", "--", *command],
            cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        done: list[str] = []
        while len(done) < CYCLES and run.poll() is None:
            time.sleep(0.2)
            done = [line for log in Path(folder).rglob("*.log")
                    for line in log.read_text().split("\n")[:-1] if "done" in line]
        run.terminate()
    return float(done[CYCLES - 1].split()[-1])


def main(names: list[str]) -> None:
    print(f"{'':8} {'alone':>8} {'plateau':>8} {'ratio':>6}  least and most")
    for name in names or ["node", "java", "python", "go", "lua5.1", "lua5.4", "luajit"]:
        pairs = []
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
            command = command_for(name, Path(folder))
            for _ in range(REPEATS):
                running = pool.submit(cpu_under_plateau, command)
                pairs.append((cpu_alone(command), running.result()))
        ratios = sorted(under / alone for alone, under in pairs)
        alone, under = (sum(column) / REPEATS for column in zip(*pairs))
        print(f"{name:8} {alone:7.2f}s {under:7.2f}s {under / alone:6.2f}  "
              f"{ratios[0]:.2f} {ratios[-1]:.2f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
