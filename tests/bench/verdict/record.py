"""Records the resident memory of the programs in programs/, with and without a planted leak.

After `./dev bench verdict` has built them, and with node, java and lua5.4 installed:

    python3 -m tests.bench.verdict.record FOLDER

All run at once, for about eight minutes.
"""

import csv
import lzma
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.harness import PLATEAU, target

PROGRAMS = Path(__file__).parent / "programs"
CYCLES = 1500
JAVA = ["-Xms16m", "-Xmx200m", str(PROGRAMS / "Levels.java")]

# The command, in which {} is what one cycle loses, and how much that is in the leaking runs.
SUBJECTS: dict[str, tuple[list[str], list[int]]] = {
    "node_few": (["node", str(PROGRAMS / "levels.js"), "3000", "5", "{}"], [80]),
    "node_many": (["node", str(PROGRAMS / "levels.js"), "400", "100", "{}"], [40, 200]),
    "java_g1": (["java", "-XX:+UseG1GC", *JAVA, "1500", "12", "{}"], [70]),
    "java_serial": (["java", "-XX:+UseSerialGC", *JAVA, "1500", "12", "{}"], [30]),
    "python_few": ([sys.executable, str(PROGRAMS / "levels.py"), "300", "4", "{}"], [20]),
    "python_many": ([sys.executable, str(PROGRAMS / "levels.py"), "100", "200", "{}"], [10]),
    "lua_incremental": (
        ["lua5.4", str(PROGRAMS / "levels.lua"), "800", "20", "{}", "incremental"], [15]),
    "lua_generational": (
        ["lua5.4", str(PROGRAMS / "levels.lua"), "800", "20", "{}", "generational"], [15]),
    "churn_small": ([str(target("verdict_churn")), "150", "2000", "{}"], [8000]),
    "churn_large": ([str(target("verdict_churn")), "150", "8000", "{}"], [30000]),
}


def start(db: Path, command: list[str]) -> subprocess.Popen[bytes]:
    options = ["--db", str(db), "--probe", "off", "--cycles", str(CYCLES), "--hold", "300ms",
               "--interval", "1h", "--send", "load", "--expect", "^done"]
    return subprocess.Popen([PLATEAU, "run", *options, "--", *command], stdout=subprocess.DEVNULL)


def save(db: Path, path: Path) -> None:
    table = subprocess.check_output([PLATEAU, "export", "--db", db, "--format", "csv"], text=True)
    rows = [row for row in csv.DictReader(table.splitlines())
            if row["ends_cycle"] == "1" and row["process/private"]]
    if len(rows) < 0.9 * CYCLES:
        sys.exit(f"{path.stem} ended after {len(rows)} cycles")
    lines = [f"{float(row['time_s']):.2f},{row['cycle']},{row['process/private']}\n"
             for row in rows]
    path.write_bytes(lzma.compress(("time_s,cycle,bytes\n" + "".join(lines)).encode()))


def main(folder: Path) -> None:
    runs = {f"{name}_loses_{lost}" if lost else name: (lost, [w.format(lost) for w in command])
            for name, (command, leaks) in SUBJECTS.items() for lost in (0, *leaks)}
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        started = {name: start(Path(scratch, name), command) for name, (_, command) in runs.items()}
        for process in started.values():
            process.wait()
        for name in runs:
            save(Path(scratch, name), folder / f"{name}.csv.xz")
    labels = [f"{name},{'leak' if lost else 'bounded'},\n" for name, (lost, _) in runs.items()]
    (folder / "labels.csv").write_text("name,truth,leak_bytes_per_hour\n" + "".join(labels))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
