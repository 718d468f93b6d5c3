"""The labelled sets, and how `plateau` scores on them. The benchmark and the gate share this."""

import csv
import json
import lzma
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, TypeVar

from tests.bench.verdict import further, generated, nights, variety
from tests.support.harness import PLATEAU

HERE = Path(__file__).parent
SIMULATED = {"nights": (nights.FAMILIES, nights.plan_night),
             "any scale": (variety.FAMILIES, variety.plan_any_run),
             "awkward": (further.FAMILIES, variety.plan_any_run)}
RECORDED = ("real", "runtimes")

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Outcome:
    name: str
    leaks: bool
    verdict: str
    alerted: bool
    covered: bool | None = None  # whether the rate's interval holds the truth, where that is known
    steady: bool = True  # a leak that is not must only be kept from passing
    serious: bool = True  # a leak that is not may pass


@dataclass(frozen=True)
class Figure:
    among: Callable[[Outcome], bool]
    counts: Callable[[Outcome], bool]

    def marks(self, outcomes: list[Outcome]) -> list[bool]:
        return [self.counts(outcome) for outcome in outcomes if self.among(outcome)]


ERRORS = {
    "Leaks not found": Figure(lambda o: o.leaks and o.steady, lambda o: o.verdict != "leak"),
    "Leaks passed": Figure(lambda o: o.leaks and o.serious, lambda o: o.verdict == "bounded"),
    "Healthy not passed": Figure(lambda o: not o.leaks, lambda o: o.verdict != "bounded"),
    "False alarms": Figure(lambda o: not o.leaks, lambda o: o.verdict == "leak"),
    "Rate outside its interval": Figure(lambda o: o.covered is not None, lambda o: not o.covered),
    "Leaks not alerted": Figure(lambda o: o.leaks and o.steady, lambda o: not o.alerted),
    "False alerts": Figure(lambda o: not o.leaks, lambda o: o.alerted),
}


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, items))


def has_alerted(report: Any) -> bool:
    return any(alert["state"] == "firing" for alert in report["alerts"])


def write_set(name: str, folder: Path, seed: int, per_family: int) -> list[str]:
    """Fills the folder with the set's series and their labels. Returns the options to judge by."""
    if name in SIMULATED:
        nights.write_folder(folder, *SIMULATED[name], seed, per_family)
        return ["--min-growth", "0"]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "labels.csv").write_bytes((HERE / name / "labels.csv").read_bytes())
    for packed in (HERE / name).glob("*.xz"):
        (folder / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    return []


def judge(path: Path, options: list[str]) -> Any:
    done = subprocess.run([PLATEAU, "judge", "--format", "json", *options, path],
                          capture_output=True, text=True)
    if done.returncode not in (0, 1, 4):
        raise RuntimeError(f"{path}: exit status {done.returncode}: {done.stderr}")
    return json.loads(done.stdout)


def score_series(folder: Path, options: list[str]) -> list[Outcome]:
    def score(label: dict[str, str]) -> Outcome:
        report = judge(folder / f"{label['name']}.csv", options)
        series, rate = report["series"][0], float(label["leak_bytes_per_hour"] or 0)
        known = rate and series["verdict"] == "leak"
        return Outcome(label["name"], label["truth"] == "leak", report["verdict"],
                       has_alerted(report),
                       series["rate_low"] <= rate <= series["rate_high"] if known else None)

    with (folder / "labels.csv").open() as file:
        return in_parallel(score, [label for label in csv.DictReader(file)
                                   if label["truth"] != "undecidable"])


def soak(folder: Path, target: generated.Target) -> Any:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        return target.soak(Path(scratch) / "run.db")


def score_targets(folder: Path, targets: list[generated.Target]) -> list[Outcome]:
    def score(target: generated.Target) -> Outcome:
        report = soak(folder, target)
        provable = target.leak and target.leak.steady and not target.is_like_a_cache(report)
        return Outcome(str(target), bool(target.leak), report["verdict"], has_alerted(report),
                       steady=bool(provable),
                       serious=target.is_serious(report))

    return in_parallel(score, targets)


def plant_twice_the_sensitivity(folder: Path, targets: list[generated.Target]) -> list[Outcome]:
    """Runs each target that passes once more, with a leak of twice what it said could hide."""
    def score(target: generated.Target) -> Outcome | None:
        report = soak(folder, target)
        if report["verdict"] != "bounded":
            return None
        leaking = target.with_leak_of(2 * report["sensitivity"]["rate_per_cycle"],
                                      Random(target.seed))
        return Outcome(str(leaking), True, soak(folder, leaking)["verdict"], False)

    return [outcome for outcome in in_parallel(score, targets) if outcome]
