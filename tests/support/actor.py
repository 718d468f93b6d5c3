"""Ways to run the actors of tests/targets/probe, and to read what each of their acts did."""

import ctypes.util
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tests.support.harness import BUILD, Plateau, Result, target
from tests.support.puppet import cycle_options

ACTOR = target("actor")
PROBE = BUILD / "lib/plateau/libplateau-probe.so"
PORTABLE_PROBE = target("libplateau-probe-portable.so")
ALLOCATORS = ["glibc", "jemalloc", "tcmalloc_minimal", "mimalloc"]
MIB = 1 << 20
# Library and ledger series are left out of readings that come quickly; this many include them.
SETTLE = ["rest"] * 200


def actor_over(allocator: str) -> list[object]:
    """The allocator comes after the probe, as it does in a program that is linked with it."""
    if allocator == "glibc":
        return [ACTOR]
    library = ctypes.util.find_library(allocator)
    assert library, f"lib{allocator} is missing; run this through ./dev"
    return ["sh", "-c", f'LD_PRELOAD=$LD_PRELOAD:{library} exec "$@"', "-", ACTOR]


@dataclass
class Performance:
    plateau: Plateau
    result: Result

    def values(self, series: str) -> list[float]:
        """At the end of each cycle that has one."""
        rows = self.plateau.query("SELECT value FROM cycle_readings WHERE series = ? AND run_id = ?"
                                  " ORDER BY cycle", series, self.result.json["run"]["id"])
        return [value for value, in rows]

    def changes(self, series: str) -> list[float]:
        values = self.values(series)
        return [after - before for before, after in zip(values, values[1:])]

    def heap(self, name: str) -> Any:
        return {heap["name"]: heap for heap in self.result.json["heaps"]}[name]

    @property
    def blind_spots(self) -> list[str]:
        return blind_spots(self.result)

    def assert_told(self, *words: str) -> None:
        assert len(self.blind_spots) == 1, self.blind_spots
        for word in words:
            assert word in self.blind_spots[0]


def blind_spots(result: Result) -> list[str]:
    return [event["text"] for event in result.json["events"] if event["kind"] == "blind-spot"]


def perform(plateau: Plateau, acts: Sequence[str], *options: object, at_start: Sequence[str] = (),
            command: Sequence[object] = (ACTOR,), end: str = "completed") -> Performance:
    """One cycle for each act, after one at rest."""
    result = plateau("run", "--format", "json", "--interval", "1h", "--ready", "^ready",
                     "--send", "{}", "--expect", "^done", "--each", ",".join(["rest", *acts]),
                     "--cycles", 1 + len(acts), *options, "--", *command, *at_start)
    assert result.json["run"]["end"] == end, (result.json["run"], result.err)
    return Performance(plateau, result)


def soak(plateau: Plateau, act: str, *options: object, cycles: int = 100,
         command: Sequence[object] = (ACTOR,)) -> Result:
    """The same act in every cycle."""
    return plateau("run", "--format", "json", "--ready", "^ready", "--send", act, "--expect",
                   "^done", "--cycles", cycles, *options, "--", *command)


def assert_changes(plateau: Plateau, series: str, steps: Sequence[tuple[str, float]],
                   *options: object, **how: Any) -> Performance:
    """Each step is an act, and exactly how much it must change the series."""
    acts = [act for act, _ in steps]
    performance = perform(plateau, acts, *options, **how)
    assert list(zip(acts, performance.changes(series))) == list(steps)
    return performance


def live_stacks(plateau: Plateau, heap: str = "malloc") -> list[tuple[int, int, list[str]]]:
    """Bytes, blocks and functions of each stack at the latest run's last snapshot."""
    held = plateau.query(
        "SELECT run_id, stack, bytes, blocks FROM stack_usage WHERE (run_id, snapshot) ="
        " (SELECT run_id, number FROM snapshots ORDER BY run_id DESC, number DESC LIMIT 1)")
    functions: dict[tuple[int, int], list[str]] = {}
    for run, stack, function in plateau.query(
            "SELECT run_id, stack, function FROM stack_frames WHERE heap = ? AND NOT inlined"
            " ORDER BY position, depth", heap):
        functions.setdefault((run, stack), []).append(function)
    return [(size, blocks, functions[run, stack]) for run, stack, size, blocks in held
            if (run, stack) in functions]


class Outsider:
    """An actor that plateau did not launch, with the probe preloaded by hand."""

    def __init__(self, plateau: Plateau, *at_start: str, probe: object = PROBE) -> None:
        self.process = plateau.spawn(ACTOR, *at_start, env={"LD_PRELOAD": str(probe)}, bufsize=0,
                                     stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.pid = self.process.pid
        self.expect(b"ready\n")

    def expect(self, line: bytes) -> None:
        assert self.process.stdout and self.process.stdout.readline() == line

    def perform(self, act: str) -> None:
        assert self.process.stdin
        self.process.stdin.write(f"{act}\n".encode())
        self.expect(b"done\n")

    def cycle_options(self, act: str) -> list[str]:
        return cycle_options(self.pid, act)
