"""Short live soaks, with the probe, of a program whose habits are known (programs/habits.c)."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from tests.harness import PLATEAU, target

KIB = 1024
TICK_MS = 10

BOUNDED = ("scratch", "cache", "slow_cache", "uneven_cache", "random_eviction", "memo", "sessions",
           "high_water", "collector", "flushed_log", "levels", "late_subsystem", "fragmenter",
           "warming_pool", "workers", "connections", "helpers", "scratch cache levels connections")

# The series that shows each leak, and what one cycle adds to it where that is fixed.
LEAKS: dict[str, tuple[str, float | None]] = {
    "lose_little": ("heap/malloc", 40),
    "lose": ("heap/malloc", 16 * KIB),
    "lose_unevenly": ("heap/malloc", 16 * KIB),
    "lose_every_tenth": ("heap/malloc", KIB),
    "lose_by_chance": ("heap/malloc", None),
    "levels lose_on_one_level": ("heap/malloc", 2 * KIB),
    "lose_late": ("heap/malloc", 4 * KIB),
    "cache lose_little": ("heap/malloc", 40),
    "slow_cache lose": ("heap/malloc", 16 * KIB),
    "uneven_cache lose": ("heap/malloc", 16 * KIB),
    "memo lose": ("heap/malloc", 16 * KIB),
    "sessions lose_little": ("heap/malloc", 40),
    "collector lose": ("heap/malloc", 16 * KIB),
    "append": ("heap/malloc", None),
    "use_up_pool": ("process/private", 32 * KIB),
    "lose_mapping": ("heap/mmap", 16 * KIB),
    "lose_descriptor": ("process/fds", 1 / 5),
    "lose_thread": ("process/threads", 1 / 4),
    "forget_join": ("heap/stacks", None),
    "forget_child": ("process/children", 1 / 4),
}


@dataclass(frozen=True)
class Soak:
    habits: str
    cycles: int
    driven: bool  # else it runs by the clock, and plateau sees no cycles
    seed: int

    @property
    def name(self) -> str:
        return f"{self.habits.replace(' ', '+')}_{'cycles' if self.driven else 'clock'}_{self.cycles}"

    def run(self, db: Path, *options: str) -> Any:
        drive = (["--cycles", str(self.cycles), "--send", "{}", "--expect", "^done", "--each",
                  "0,1,2", "--hold", f"{TICK_MS}ms"] if self.driven else
                 ["--duration", f"{self.cycles * TICK_MS}ms", "--interval", "50ms"])
        arguments = map(str, (self.cycles, 0 if self.driven else TICK_MS, self.seed))
        done = subprocess.run(
            [PLATEAU, "run", "--db", db, "--format", "json", "--ready", "^ready", *drive, *options,
             "--", target("verdict_habits"), *arguments, *self.habits.split()],
            capture_output=True, text=True)
        if done.returncode not in (0, 1, 4):
            raise RuntimeError(f"{self.name}: exit status {done.returncode}: {done.stderr}")
        return json.loads(done.stdout)

    def rate_error(self, report: Any) -> float | None:
        """How far the rate per cycle is from the truth, as a share; None if that is not known."""
        name, truth = LEAKS.get(self.habits, ("", None))
        if not truth or not self.driven:
            return None
        rate = next(s["rate_per_cycle"] for s in report["series"] if s["name"] == name)
        return float(abs((rate or 0) / truth - 1))


def plan(seed: int) -> list[Soak]:
    rng = Random(seed)
    return [Soak(habits, rng.randint(100 if driven else 400, 500), driven, rng.randrange(1 << 30))
            for driven in (True, False) for habits in (*BOUNDED, *LEAKS)]
