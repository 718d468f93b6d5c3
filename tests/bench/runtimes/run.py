"""What seeing into a runtime costs: the CPU time of an allocating program under `plateau run`, over
its time alone. Each workload builds and drops trees for a line of input, and prints its CPU time.

usage: ./dev bench runtimes [NAME...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.harness import PLATEAU, SERVERS

WORKLOADS = Path(__file__).parent / "workloads"
CYCLES = 300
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


def cpu_under_plateau(command: list[str], folder: Path) -> float:
    subprocess.run([str(PLATEAU), "run", "--db", "bench.db", "--cycles", str(CYCLES),
                    "--send", "load", "--expect", "done", "--", *command],
                   cwd=folder, capture_output=True)
    log = max(folder.rglob("*.log"), key=lambda path: path.stat().st_mtime)
    return float([line for line in log.read_text().splitlines() if "done" in line][-1].split()[-1])


def main(names: list[str]) -> None:
    print(f"{'':8} {'alone':>8} {'plateau':>8} {'ratio':>6}")
    for name in names or ["node", "java", "python", "go", "lua5.1", "lua5.4", "luajit"]:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            command = command_for(name, folder)
            pairs = [(cpu_alone(command), cpu_under_plateau(command, folder))
                     for _ in range(REPEATS)]
        alone, under = min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
        print(f"{name:8} {alone:7.2f}s {under:7.2f}s {under / alone:6.2f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
