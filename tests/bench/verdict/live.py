"""Short live soaks, with the probe, of a program whose habits are known (programs/habits.c)."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from tests.support.harness import PLATEAU, target

TICK_MS = 10

BOUNDED = ("scratch", "cache", "slow_cache", "uneven_cache", "random_eviction", "memo", "sessions",
           "high_water", "collector", "flushed_log", "levels", "late_subsystem", "fragmenter",
           "warming_pool", "workers", "connections", "helpers", "scratch cache levels connections")

LEAKS = ("lose_little", "lose", "lose_unevenly", "lose_every_tenth", "lose_by_chance",
         "levels lose_on_one_level", "lose_late", "cache lose_little", "slow_cache lose",
         "uneven_cache lose", "memo lose", "sessions lose_little", "collector lose", "append",
         "use_up_pool", "lose_mapping", "lose_descriptor", "lose_thread", "forget_join",
         "forget_child")


@dataclass(frozen=True)
class Soak:
    habits: str
    cycles: int
    driven: bool  # else it runs by the clock, and plateau sees no cycles
    seed: int

    @property
    def name(self) -> str:
        pace = "cycles" if self.driven else "clock"
        return f"{self.habits.replace(' ', '+')}_{pace}_{self.cycles}"

    def run(self, db: Path) -> Any:
        drive = (["--cycles", str(self.cycles), "--send", "{}", "--expect", "^done", "--each",
                  "0,1,2", "--hold", f"{TICK_MS}ms"] if self.driven else
                 ["--duration", f"{self.cycles * TICK_MS}ms", "--interval", "50ms"])
        arguments = map(str, (self.cycles, 0 if self.driven else TICK_MS, self.seed))
        done = subprocess.run(
            [PLATEAU, "run", "--db", db, "--format", "json", "--ready", "^ready", *drive,
             "--", target("verdict_habits"), *arguments, *self.habits.split()],
            capture_output=True, text=True)
        if done.returncode not in (0, 1, 4):
            raise RuntimeError(f"{self.name}: exit status {done.returncode}: {done.stderr}")
        return json.loads(done.stdout)


def plan(seed: int) -> list[Soak]:
    rng = Random(seed)
    return [Soak(habits, rng.randint(100 if driven else 400, 500), driven, rng.randrange(1 << 30))
            for driven in (True, False) for habits in (*BOUNDED, *LEAKS)]
