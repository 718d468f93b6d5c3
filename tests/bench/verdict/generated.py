"""Live targets whose truth is known, drawn from a seed (tests/targets/generated).

A target crosses what grows, from how many callers, by which route, from when, at which pace and
beneath which healthy habits.
"""

import json
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

from tests.bench.verdict.nights import MIB, log_uniform
from tests.support.harness import PLATEAU, target

HABITS = ("scratch", "cache", "uneven_cache", "random_eviction", "memo", "sessions",
          "largest_request", "object_pool", "hand_over", "moving_buffer", "rebuilt_table",
          "capped_vector", "collector", "flushed_log", "levels", "late_subsystem", "draining",
          "fragmenter", "warming_pool", "thread_pool", "connections", "helpers", "recycled_worker")
ROUTED = ("blocks", "list", "resize", "copy", "doubling", "vector", "hash_table", "rebuilt_more",
          "rebuilt_larger", "queue", "child")
UNROUTED = ("pool", "memfd")
COUNTED = ("descriptors", "descriptors", "threads", "zombies")
ROUTES = ("malloc", "malloc", "malloc", "unseen", "mmap", "raw")
TICK_MS = 5


@dataclass(frozen=True)
class Leak:
    what: str
    amount: float  # over the whole run: bytes, or a count
    start: float = 0  # as a share of the run
    pace: str = "regular"
    every: int = 1
    route: str = "malloc"
    callers: int = 1
    one_site: bool = False

    @property
    def steady(self) -> bool:
        """It goes on for half of the run or more, and strikes at least every few cycles."""
        return self.start <= 0.5 and self.every <= 5

    def __str__(self) -> str:
        return (f"{self.what},{self.amount:.0f},{self.start:.2f},{self.pace},{self.every},"
                f"{self.route},{self.callers},{self.one_site:d}")


@dataclass(frozen=True)
class Target:
    seed: int
    cycles: int
    driven: bool  # else it runs by the clock, and plateau sees no cycles
    habits: tuple[str, ...]
    leak: Leak | None

    @property
    def arguments(self) -> list[str]:
        return [*map(str, (self.cycles, 0 if self.driven else TICK_MS, self.seed)), *self.habits,
                *([str(self.leak)] if self.leak else [])]

    def __str__(self) -> str:
        return " ".join(["generated", *self.arguments])

    def soak(self, db: Path) -> Any:
        drive = (["--cycles", str(self.cycles), "--send", "{}", "--expect", "^done", "--each",
                  "0,1,2"] if self.driven else
                 ["--duration", f"{self.cycles * TICK_MS}ms", "--interval", f"{2 * TICK_MS}ms"])
        done = subprocess.run(
            [PLATEAU, "run", "--db", db, "--report", db.with_suffix(".txt"), "--format", "json",
             "--ready", "^ready", *drive, "--", target("generated"), *self.arguments],
            capture_output=True, text=True)
        if done.returncode not in (0, 1, 4):
            raise RuntimeError(f"{self}: exit status {done.returncode}: {done.stderr}")
        return json.loads(done.stdout)

    def is_serious(self, report: Any) -> bool:
        """Whether it had lost 2 MiB or more, or ten of what is counted, by the last reading."""
        lost = next(series["last"] for series in report["series"] if series["name"] == "gauge/lost")
        return bool(self.leak and lost >= (10 if self.leak.what in COUNTED else 2 * MIB))

    def is_like_a_cache(self, report: Any) -> bool:
        """Whether its leak is held, and too small to be more than undecided."""
        return bool(self.leak and (self.leak.what, self.leak.route) == ("resize", "malloc")
                    and not self.is_serious(report) and report["verdict"] == "undecided"
                    and any(suspect["rule"] == "held" for suspect in report["suspects"]))

    def with_leak_of(self, bytes_per_cycle: float, rng: Random) -> "Target":
        return replace(self, leak=Leak(rng.choice(("blocks", "list", "resize")),
                                       bytes_per_cycle * self.cycles, route=rng.choice(ROUTES)))


def plan_leak(rng: Random, cycles: int) -> Leak:
    what = rng.choice(ROUTED * 2 + UNROUTED + COUNTED)
    route = rng.choice(ROUTES) if what in ROUTED else "malloc"
    start = rng.choice((0, 0, 0, rng.uniform(0.1, 0.5), rng.uniform(0.5, 0.97)))
    steps = rng.randint(3, 8)
    pace, every = rng.choice((("regular", 1), ("regular", 1), ("regular", 1), ("level", 1),
                              ("random", rng.randint(2, 5)),
                              ("regular", max(1, int((1 - start) * cycles / steps)))))
    if what in COUNTED:
        amount = log_uniform(rng, 20, 400 if what == "descriptors" else 100)
    elif what in ("blocks", "list", "resize") and route == "malloc" and rng.random() < 0.5:
        amount = log_uniform(rng, 100 * cycles, 2 * MIB)
    else:
        # What is copied or rebuilt costs the square of its size.
        amount = log_uniform(rng, 2.2 * MIB, (6 if what.startswith(("copy", "reb")) else 30) * MIB)
    return Leak(what, amount, start, pace, every, route, rng.choice((1, 1, 2, 3, 8, 32)),
                rng.random() < 0.5)


def plan(seed: int, leaks: bool, driven: bool | None = None) -> Target:
    rng = Random(f"generated/{seed}")
    cycles = rng.randint(150, 400)
    habits = tuple(f"{name},{log_uniform(rng, MIB / 2, 12 * MIB):.0f},{rng.uniform(0.1, 0.6):.2f}"
                   for name in rng.sample(HABITS, rng.randint(0 if leaks else 1, 3)))
    by_cycles = rng.random() < 0.9
    return Target(seed, cycles, by_cycles if driven is None else driven, habits,
                  plan_leak(rng, cycles) if leaks else None)


def plan_mixed(seeds: range) -> list[Target]:
    """Three in five leak."""
    return [plan(seed, seed % 5 < 3) for seed in seeds]
