"""More mechanisms than nights.py, at any scale: 2 minutes to a week, 60 to 20,000 readings."""

import math
from dataclasses import replace
from itertools import accumulate
from random import Random

from tests.bench.verdict import nights
from tests.bench.verdict.nights import Family, Night, Series, log_uniform, staircase, wander


def plan_any_run(rng: Random) -> Night:
    rows, base = round(log_uniform(rng, 60, 20_000)), log_uniform(rng, 4 << 20, 100 << 30)
    progress = [(row + rng.uniform(0, 0.6)) / rows for row in range(rows)]
    jitter = max(nights.PAGE / 2, base * log_uniform(rng, 3e-5, 4e-3))
    return Night(log_uniform(rng, 2 / 60, 168), progress, base, jitter)


def shuffled_levels(rng: Random, night: Night) -> Series:
    """Levels of different sizes, in random order."""
    sizes = [night.base * rng.uniform(0.1, 1.5) for _ in range(rng.randint(3, 8))]
    rows = len(night.progress)
    length = max(1, rows // rng.randint(80, 400))
    loads = [rng.choice(sizes) + night.base * rng.gauss(0, 0.003) for _ in range(rows)]
    cycles = [row // length for row in range(rows)]
    return Series([loads[cycle] for cycle in cycles], 0.06 * night.base, cycles)


def two_fills(rng: Random, night: Night) -> Series:
    """A second cache starts to fill when the first is full."""
    first, pause = rng.uniform(0.05, 0.25), rng.uniform(0, 0.15)
    second = rng.uniform(0.05, 0.25)
    one, two = (night.base * log_uniform(rng, 0.1, 1) for _ in range(2))
    return Series([one * min(1, now / first) + two * min(1, max(0, now - first - pause) / second)
                   for now in night.progress], faintest=0.02 * (one + two))


def logistic(rng: Random, night: Night) -> Series:
    """Players arrive slowly, then quickly, until the server is full."""
    size, middle = night.base * log_uniform(rng, 0.1, 2), rng.uniform(0.1, 0.45)
    width = middle * rng.uniform(0.08, 0.2)
    return Series([size / (1 + math.exp((middle - now) / width)) for now in night.progress],
                  faintest=0.15 * size)


def overshoot(rng: Random, night: Night) -> Series:
    """Start-up takes much, and the allocator gives it back little by little."""
    size, fade = night.base * log_uniform(rng, 0.1, 2), log_uniform(rng, 0.01, 0.15)
    return Series([size * min(1, now / 0.02) * (0.3 + math.exp(-now / fade))
                   for now in night.progress], faintest=0.2 * size)


def generations(rng: Random, night: Night) -> Series:
    """Frequent small collections beneath rare full ones."""
    young, old = (night.base * log_uniform(rng, low, 8 * low) for low in (0.03, 0.1))
    minor = log_uniform(rng, 0.002, 0.02)
    majors = accumulate(rng.uniform(0.05, 0.13) for _ in range(20))
    latest = staircase(night, [(0, 0), *gaps_between(list(majors))])
    return Series([young * (now / minor % 1) + old * (now - last) / 0.1
                   for now, last in zip(night.progress, latest)], faintest=0.6 * (old + young))


def gaps_between(moments: list[float]) -> list[tuple[float, float]]:
    return [(now, now - before) for before, now in zip([0, *moments], moments)]


def shifts(rng: Random, night: Night) -> Series:
    """The load is on or off, in shifts of uneven length."""
    size = night.base * log_uniform(rng, 0.05, 1)
    moments = accumulate(rng.uniform(0.03, 0.12) for _ in range(40))
    changes = [(moment, size * (-1) ** turn) for turn, moment in enumerate(moments)]
    return Series(staircase(night, changes), faintest=0.3 * size)


def week(rng: Random, night: Night) -> Series:
    """Five to nine days, each with a peak of its own height."""
    days, swing = rng.uniform(5, 9), night.base * log_uniform(rng, 0.05, 1)
    heights, phase = [rng.uniform(0.6, 1.2) for _ in range(11)], rng.random()
    clock = [days * now + phase for now in night.progress]
    return Series([swing * heights[int(day)] * math.sin(math.pi * day) ** 4 for day in clock],
                  faintest=0.3 * swing)


def capped_doubling(rng: Random, night: Night) -> Series:
    """A table that doubles until it holds a fixed set of keys."""
    size, full_at = night.base * log_uniform(rng, 0.1, 1), rng.uniform(0.05, 0.3)
    return Series(staircase(night, [(full_at / 2**n, size / 2**n) for n in range(8)]),
                  faintest=0.05 * size)


def sessions(rng: Random, night: Night) -> Series:
    """Sessions arrive at random and stay for a random time."""
    stay, crowd = log_uniform(rng, 0.004, 0.03), log_uniform(rng, 5, 60)
    size, events = night.base * log_uniform(rng, 0.1, 1) / crowd, []
    for _ in range(round(crowd / stay)):
        start = rng.random()
        events += [(start, size), (start + rng.expovariate(1 / stay), -size)]
    return Series(staircase(night, events), faintest=35 * size * math.sqrt(crowd * stay))


def arenas(rng: Random, night: Night) -> Series:
    """Each of several arenas keeps the most that it ever held."""
    scale, total = night.base * log_uniform(rng, 0.002, 0.02), [0.0] * len(night.progress)
    for _ in range(rng.randint(2, 6)):
        peaks: list[float] = list(accumulate((scale * rng.gauss(3, 1) for _ in total), max))
        total = [held + peak for held, peak in zip(total, peaks)]
    return Series(total, faintest=0.6 * total[-1])


def reclaimed(rng: Random, night: Night) -> Series:
    """Now and then the kernel takes pages away, and the program soon touches them again."""
    size, recovery = night.base * log_uniform(rng, 0.03, 0.4), log_uniform(rng, 0.005, 0.03)
    moments = [rng.random() for _ in range(rng.randint(1, 4))]
    return Series([-sum(size / 3 * math.exp((at - now) / recovery) for at in moments if now > at)
                   for now in night.progress], faintest=0.4 * size)


def with_load(rng: Random, night: Night) -> Series:
    """Every request loses a little, and requests come in waves."""
    peaks, phase = rng.uniform(3, 9), rng.random()
    losses = list(accumulate(1 + math.sin(math.tau * (peaks * now + phase))
                             for now in night.progress))
    lost = nights.leak_size(rng, night, 10 * night.jitter)
    return Series([lost * loss / losses[-1] for loss in losses], leak_per_night=lost)


def uneven(rng: Random, night: Night) -> Series:
    """A leak whose rate wanders."""
    losses = list(accumulate(math.exp(0.5 * luck) for luck in wander(rng, night, 0.03)))
    lost = nights.leak_size(rng, night, 10 * night.jitter)
    return Series([lost * loss / losses[-1] for loss in losses], leak_per_night=lost)


def chunked(rng: Random, night: Night) -> Series:
    """A steady leak, seen through an allocator that grows in large chunks."""
    lost, chunks = nights.leak_size(rng, night, 30 * night.jitter), log_uniform(rng, 6, 40)
    used = rng.random()
    return Series([lost / chunks * int(chunks * now + used) for now in night.progress],
                  leak_per_night=lost)


def paced_collector(rng: Random, night: Night) -> Series:
    """The collector runs when the heap has grown by a share of what is live, and that leaks."""
    live = night.base * log_uniform(rng, 0.1, 1)
    lost, share = live * log_uniform(rng, 0.3, 5), rng.uniform(0.3, 1)
    per_reading = live * log_uniform(rng, 30, 200) / len(night.progress)
    garbage, extra = 0.0, []
    for now in night.progress:
        garbage = (garbage + per_reading * rng.uniform(0.5, 1.5)) % (share * (live + lost * now))
        extra.append(live + lost * now + garbage)
    return Series(extra, leak_per_night=lost)


def rounded(host: Family) -> Family:
    """The same program in a table that keeps three digits."""

    def family(rng: Random, night: Night) -> Series:
        series = host(rng, replace(night, jitter=max(night.jitter, night.base / 100)))
        extra = [float(f"{night.base + held + rng.gauss(0, night.jitter):.3g}") - night.base
                 for held in series.extra]
        return replace(series, extra=extra, noiseless=True)

    return family


def visible(host: Family, faintest_share: float) -> Family:
    """Says how small a leak would still show on a host that does not say so itself."""

    def family(rng: Random, night: Night) -> Series:
        series = host(rng, night)
        return replace(series, faintest=faintest_share * max(series.extra))

    return family


HOSTS: dict[str, Family] = {
    **{family.__name__: family for family in (
        shuffled_levels, two_fills, logistic, overshoot, generations, shifts, week,
        capped_doubling, sessions, arenas, reclaimed,
        nights.flat, nights.warm_up, nights.sawtooth, nights.periodic, nights.wandering)},
    "capped_fill": visible(nights.capped_fill, 0.1),
    "steps": visible(nights.steps, 0.3),
    "spikes": visible(nights.spikes, 0.03),
    "fill_purge": visible(nights.fill_purge, 0.8),
}
LEAKS = (with_load, uneven, chunked, paced_collector, nights.late_onset, nights.bursts,
         nights.doubling)
FAMILIES: dict[str, Family] = {
    **HOSTS,
    "zipf_cache": nights.zipf_cache,
    "high_water": nights.high_water,
    "rounded": rounded(nights.warm_up),
    **{f"leak_on_{name}": nights.leaking(host) for name, host in HOSTS.items()},
    **{f"leak_{family.__name__}": family for family in LEAKS},
    "leak_rounded": rounded(nights.leaking(visible(nights.warm_up, 0.15))),
}
