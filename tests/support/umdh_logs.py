"""A simulated Windows service, written down as UMDH logs it."""

import random
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

HEAP = 0x1F400000000
HOURS_APART = 4

# How many of a trace's blocks die and how many are born by snapshot n, given how many it has.
Turnover = Callable[[int, int, random.Random], tuple[int, int]]

LEAKS: dict[str, Turnover] = {
    "steady": lambda n, live, rng: (0, rng.randint(140, 160)),
    "late": lambda n, live, rng: (0, rng.randint(190, 210) if n >= 1 else 0),
    "growing-buffer": lambda n, live, rng: (live, 1),
}
LOOK_ALIKES: dict[str, Turnover] = {
    "globals": lambda n, live, rng: (0, 0 if n else 300),
    "filled-cache": lambda n, live, rng: (0, min(500, 1000 - live)),
    "fifo-cache": lambda n, live, rng: (min(live, 100), 100 if n else 400),
    "busy-path": lambda n, live, rng: (live, rng.randint(200, 900)),
}
TRACES = {name: f"BackTrace{0x1AF07D30 + i:X}" for i, name in enumerate(LEAKS | LOOK_ALIKES)}

# address, size, trace, and its caller's offset in the program
Block = tuple[int, int, str, int]


def write_log(path: Path, time: datetime, blocks: list[Block], pid: int = 4242) -> None:
    rule = "- " * 10
    lines = [f"// UMDH: version 10.0: Logtime {time:%Y-%m-%d %H:%M} - Machine=BOX - PID={pid}",
             "// Loaded modules:", "//     Base Size Module",
             "//        7FF600000000   900000 C:\\Program Files\\Example\\service.exe",
             "//        7FFA10000000   1F8000 C:\\Windows\\SYSTEM32\\ntdll.dll", "",
             f"*{rule}Start of data for heap @ {HEAP:X} {rule}", "",
             "REQUESTED bytes + OVERHEAD at ADDRESS by BackTraceID",
             "     STACK if not already dumped.", "", f"*{rule}Heap {HEAP:X} Hogs {rule}", ""]
    seen = set()
    for address, size, trace, caller in blocks:
        lines.append(f"{size:X} bytes + 10 at {address:X} by {trace}")
        if trace not in seen:
            seen.add(trace)
            lines += ["\t7FFA1003B44D", f"\t{0x7FF600000000 + caller:X}", "\t7FF600001234", ""]
    lines += ["", f"*{rule}End of data for heap @ {HEAP:X} {rule}", ""]
    path.write_text("\n".join(lines), newline="\r\n")


def write_night(folder: Path, snapshots: int, behaviours: dict[str, Turnover],
                seed: int = 1) -> list[Path]:
    """Freed addresses are used again, at random, by the trace that had them."""
    rng = random.Random(seed)
    live: dict[str, list[int]] = {name: [] for name in behaviours}
    paths = [folder / f"snapshot{n + 1}.txt" for n in range(snapshots)]
    for n, path in enumerate(paths):
        blocks: list[Block] = []
        for place, (name, turnover) in enumerate(behaviours.items()):
            dying, born = turnover(n, len(live[name]), rng)
            live[name] = live[name][dying:]
            live[name] += rng.sample(sorted(set(range(4000)) - set(live[name])), born)
            size = 20000 * (n + 1) if name == "growing-buffer" else 256
            base, caller = HEAP + (place << 32), 0x1000 * (place + 2)
            blocks += [(base + (slot << 18), size, TRACES[name], caller) for slot in live[name]]
        write_log(path, datetime(2026, 3, 2, 14, 17) + timedelta(hours=HOURS_APART * n), blocks)
    return paths
