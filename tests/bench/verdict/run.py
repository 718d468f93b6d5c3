"""Scores plateau's verdicts, beside the common rules, on simulated, recorded and live series."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from tests.bench.verdict import generated, score
from tests.bench.verdict.rules import RULES
from tests.bench.verdict.score import Outcome
from tests.support.harness import target


def tally(marks: list[bool]) -> str:
    if len(marks) < 100:
        return f"{sum(marks)} of {len(marks)}" if marks else ""
    return f"{sum(marks) / len(marks):.1%} of {len(marks)}"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(cells) + " |")
    print()


def flags_of(folder: Path, outcome: Outcome) -> dict[str, bool]:
    lines = (folder / f"{outcome.name}.csv").read_text().splitlines()[1:]
    times, sizes = ([float(line.split(",")[column]) for line in lines] for column in (0, 2))
    return {"plateau": outcome.verdict == "leak",
            **{name: rule(times, sizes) for name, rule in RULES.items()}}


def print_rules(scratch: Path, sets: dict[str, list[Outcome]]) -> None:
    flags = {name: [(o.leaks, flags_of(scratch / name, o)) for o in sets[name]]
             for name in ("nights", *score.RECORDED)}
    print_table(["Leaks found; false alarms", *flags], [
        [rule, *("; ".join(tally([flag[rule] for leaks, flag in of_set if leaks == truth])
                           for truth in (True, False)) for of_set in flags.values())]
        for rule in ("plateau", *RULES)])


def print_speed() -> None:
    rows = []
    for name, per_cycle in (("No cycles", 0), ("30 readings a cycle", 30), ("One a cycle", 1)):
        times = [float(subprocess.check_output([target("verdict_speed"), str(n), str(per_cycle)]))
                 for n in (10_000, 100_000, 1_000_000)]
        rows.append([name, *(f"{ms:.1f} ms" for ms in times), "< 10 ms at 100,000; linear"])
    print_table(["CPU for one verdict", "10,000 readings", "100,000", "1,000,000", "Target"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--per-family", type=int, default=20, help="of simulated series")
    parser.add_argument("--targets", type=int, default=1000, help="that are generated and run")
    parser.add_argument("--misses", action="store_true", help="list what was not judged right")
    args = parser.parse_args()
    seeds = range(args.seed * args.targets, (args.seed + 1) * args.targets)
    with tempfile.TemporaryDirectory() as name_of_scratch:
        scratch, sets = Path(name_of_scratch), {}
        for name in (*score.SIMULATED, *score.RECORDED):
            options = score.write_set(name, scratch / name, args.seed, args.per_family)
            sets[name] = score.score_series(scratch / name, ["--alerts", *options])
        print_rules(scratch, sets)
        sets["generated"] = score.score_targets(scratch, generated.plan_mixed(seeds))
        sets["twice the sensitivity"] = score.plant_twice_the_sensitivity(
            scratch, [generated.plan(seed, False, True) for seed in seeds[:len(seeds) // 3]])
    print_table(["plateau", *sets], [
        [name, *(tally(figure.marks(outcomes)) for outcomes in sets.values())]
        for name, figure in score.ERRORS.items()])
    print_speed()
    for outcome in (o for outcomes in sets.values() for o in outcomes if args.misses):
        if outcome.verdict != ("leak" if outcome.leaks else "bounded") and outcome.steady:
            print(f"{outcome.name}: {outcome.verdict}")


if __name__ == "__main__":
    main()
