"""Scores `plateau judge`, beside the common rules, on simulated and recorded series."""

import argparse
import csv
import json
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests.bench.verdict import further, live, nights, variety
from tests.bench.verdict.rules import RULES
from tests.support.harness import PLATEAU, target

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Outcome:
    name: str
    leaks: bool
    verdict: str
    alerted: bool
    covered: bool | None  # whether the rate's interval holds the truth, where that is known
    flagged: dict[str, bool]  # by each of the common rules


@dataclass(frozen=True)
class Figure:
    name: str
    among: Callable[[Outcome], bool]
    counts: Callable[[Outcome], bool]
    simulated_target: str
    real_target: str


FIGURES = (
    Figure("Leaks found", lambda o: o.leaks, lambda o: o.verdict == "leak", "≥ 98%", "≥ 10"),
    Figure("Leaks called bounded", lambda o: o.leaks, lambda o: o.verdict == "bounded",
           "≤ 0.5%", "0"),
    Figure("Leaks alerted", lambda o: o.leaks, lambda o: o.alerted, "≥ 97%", "≥ 10"),
    Figure("Bounded called bounded", lambda o: not o.leaks, lambda o: o.verdict == "bounded",
           "≥ 90%", "≥ 9"),
    Figure("False alarms", lambda o: not o.leaks, lambda o: o.verdict == "leak", "≤ 1%", "≤ 1"),
    Figure("False alerts", lambda o: not o.leaks, lambda o: o.alerted, "≤ 1%", "≤ 1"),
    Figure("Rate interval holds the truth", lambda o: o.covered is not None,
           lambda o: bool(o.covered), "≥ 90%", ""),
)


def judge(folder: Path, options: list[str], label: dict[str, str]) -> Outcome:
    path = folder / f"{label['name']}.csv"
    done = subprocess.run([PLATEAU, "judge", "--format", "json", "--alerts", *options, path],
                          capture_output=True, text=True)
    if done.returncode not in (0, 1, 4):
        raise RuntimeError(f"{path}: exit status {done.returncode}: {done.stderr}")
    report = json.loads(done.stdout)
    series, rate = report["series"][0], float(label["leak_bytes_per_hour"] or 0)
    covered = None
    if rate and series["verdict"] == "leak":
        covered = series["rate_low"] <= rate <= series["rate_high"]
    rows = [line.split(",") for line in path.read_text().splitlines()[1:]]
    times, sizes = [float(row[0]) for row in rows], [float(row[2]) for row in rows]
    return Outcome(label["name"], label["truth"] == "leak", report["verdict"],
                   any(alert["state"] == "firing" for alert in report["alerts"]), covered,
                   {name: rule(times, sizes) for name, rule in RULES.items()})


def score(pool: Executor, folder: Path, options: list[str]) -> list[Outcome]:
    with (folder / "labels.csv").open() as file:
        labels = [label for label in csv.DictReader(file) if label["truth"] != "undecidable"]
    return list(pool.map(partial(judge, folder, options), labels))


def soak(folder: Path, planned: live.Soak) -> Outcome:
    report = planned.run(folder / f"{planned.name}.db")
    return Outcome(planned.name, planned.habits in live.LEAKS, report["verdict"],
                   any(alert["state"] == "firing" for alert in report["alerts"]), None, {})


def tally(marks: list[bool]) -> str:
    if len(marks) < 100:
        return f"{sum(marks)} of {len(marks)}" if marks else ""
    return f"{sum(marks) / len(marks):.1%} of {len(marks)}"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(cells) + " |")
    print()


def print_figures(sets: dict[str, list[Outcome]]) -> None:
    print_table(["plateau", *sets, "Target: nights", "Target: servers and players"], [
        [figure.name,
         *(tally([figure.counts(o) for o in outcomes if figure.among(o)])
           for outcomes in sets.values()),
         figure.simulated_target, figure.real_target] for figure in FIGURES])


def print_rules(sets: dict[str, list[Outcome]]) -> None:
    def cell(outcomes: list[Outcome], rule: str) -> str:
        flags = [(o.leaks, o.flagged.get(rule, o.verdict == "leak")) for o in outcomes]
        return "; ".join(tally([flag for leaks, flag in flags if leaks == truth])
                         for truth in (True, False))

    print_table(["Leaks found; false alarms", *sets], [
        [rule, *(cell(outcomes, rule) for outcomes in sets.values())]
        for rule in ("plateau", *RULES)])


def print_speed() -> None:
    rows = []
    for name, per_cycle in (("No cycles", 0), ("30 readings a cycle", 30), ("One a cycle", 1)):
        times = [float(subprocess.check_output([target("verdict_look"), str(n), str(per_cycle)]))
                 for n in (10_000, 100_000, 1_000_000)]
        rows.append([name, *(f"{ms:.1f} ms" for ms in times), "< 10 ms at 100,000; linear"])
    print_table(["CPU for one look", "10,000 readings", "100,000", "1,000,000", "Target"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--per-family", type=int, default=20, help="half as many at any scale")
    parser.add_argument("--misses", action="store_true", help="list what was not judged right")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        night, any_scale, awkward = (Path(scratch, name) for name in ("nights", "any", "awkward"))
        half = max(1, args.per_family // 2)
        nights.write_folder(night, nights.FAMILIES, nights.plan_night, args.seed, args.per_family)
        nights.write_folder(any_scale, variety.FAMILIES, variety.plan_any_run, args.seed, half)
        nights.write_folder(awkward, further.FAMILIES, variety.plan_any_run, args.seed, half)
        no_floor = ["--min-growth", "0"]
        sets = {"Simulated nights": score(pool, night, no_floor),
                "Simulated, any scale": score(pool, any_scale, no_floor),
                "Simulated, awkward": score(pool, awkward, no_floor),
                "Real servers and players": score(pool, HERE / "real", []),
                "Real runtimes": score(pool, HERE / "runtimes", [])}
        soaks = list(pool.map(partial(soak, Path(scratch)), live.plan(args.seed)))
    print_rules(sets)
    sets["Live, five seconds"] = soaks
    print_figures(sets)
    print_speed()
    for outcome in (o for outcomes in sets.values() for o in outcomes if args.misses):
        if outcome.verdict != ("leak" if outcome.leaks else "bounded"):
            print(f"{outcome.name}: {outcome.verdict}")


if __name__ == "__main__":
    main()
