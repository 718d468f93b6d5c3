"""Awkward mechanisms beyond those of variety.py, at the same range of scales."""

import math
from dataclasses import replace
from itertools import accumulate
from random import Random

from tests.bench.verdict import nights
from tests.bench.verdict.nights import Family, Night, Series, log_uniform, staircase, wander


def some(rng: Random, night: Night) -> float:
    return night.base * log_uniform(rng, 0.1, 1.5)


def batch_eviction(rng: Random, night: Night) -> Series:
    """A cache that drops a part of itself whenever it is full."""
    size, full_at, part = some(rng, night), rng.uniform(0.1, 0.45), rng.uniform(0.05, 0.3)
    filled = [now / full_at for now in night.progress]
    return Series([size * (f if f < 1 else 1 - part + (f - 1) % part) for f in filled],
                  faintest=0.7 * size * part)


def slabs(rng: Random, night: Night) -> Series:
    """A warm-up, seen through an allocator that grows in large slabs."""
    size, fade, count = some(rng, night), log_uniform(rng, 0.03, 0.15), rng.randint(5, 40)
    return Series([size / count * int(count * (1 - math.exp(-now / fade)) + 0.5)
                   for now in night.progress], faintest=0.15 * size)


def backlog(rng: Random, night: Night) -> Series:
    """A queue that is served a little faster than it is fed."""
    size, rows = some(rng, night) / 4, len(night.progress)
    kick = math.sqrt(1 / (log_uniform(rng, 0.003, 0.02) * rows))
    lengths = accumulate(night.progress, lambda n, _: max(0, n + rng.gauss(-kick * kick, kick)))
    return Series([size * length for length in lengths], faintest=1.5 * size)


def resized_heap(rng: Random, night: Night) -> Series:
    """A collector that takes more room a few times before it is content."""
    size, period = some(rng, night), log_uniform(rng, 0.01, 0.06)
    room = staircase(night, [(0, size / 4), *((rng.uniform(0, 0.4), size / 4) for _ in range(3))])
    return Series([limit * (now / period % 1) for limit, now in zip(room, night.progress)],
                  faintest=0.4 * size)


def hyperbolic(rng: Random, night: Night) -> Series:
    """The fuller a cache, the rarer a miss."""
    size, half_at = some(rng, night), log_uniform(rng, 0.005, 0.06)
    return Series([size * now / (now + half_at) for now in night.progress], faintest=0.3 * size)


def outliers(rng: Random, night: Night) -> Series:
    """Noise with heavy tails in both directions."""
    spread = night.base * log_uniform(rng, 0.001, 0.01)
    return Series([spread * max(-50, min(200, math.tan(math.pi * (rng.random() - 0.5))))
                   for _ in night.progress], faintest=12 * spread)


def shrinking(rng: Random, night: Night) -> Series:
    """What start-up loaded is let go, in a few lumps."""
    size = some(rng, night)
    drops = [(rng.uniform(0.05, 0.95), -size / 4) for _ in range(rng.randint(1, 3))]
    return Series(staircase(night, [(0, size), *drops]), faintest=0.3 * size)


def reloads(rng: Random, night: Night) -> Series:
    """A cache is emptied now and then, and soon fills again."""
    size, wait = some(rng, night), rng.uniform(0.12, 0.4)
    fade = wait * rng.uniform(0.05, 0.25)
    return Series([size * (1 - math.exp(-(now % wait) / fade)) for now in night.progress],
                  faintest=0.3 * size)


def filled_under_load(rng: Random, night: Night) -> Series:
    """A cache fills beneath a collector's saw."""
    cache, saw = nights.capped_fill(rng, night), nights.sawtooth(rng, night)
    return Series([a + b for a, b in zip(cache.extra, saw.extra)], faintest=2 * saw.faintest)


def lazy_modules(rng: Random, night: Night) -> Series:
    """A warm-up, and then three to six modules that load on first use, mostly early."""
    size = some(rng, night)
    loads = [(min(0.7, rng.expovariate(6)), size * rng.uniform(0.05, 0.3))
             for _ in range(rng.randint(3, 6))]
    return Series([held + size * min(1, now / 0.03)
                   for held, now in zip(staircase(night, loads), night.progress)],
                  faintest=0.5 * size)


def ringing(rng: Random, night: Night) -> Series:
    """Entries that were made together expire together, until they drift apart."""
    size, period, fade = some(rng, night), rng.uniform(0.06, 0.25), rng.uniform(0.1, 0.4)
    return Series([size * (1 - math.exp(-now / fade) * math.cos(math.tau * now / period))
                   for now in night.progress], faintest=0.4 * size)


def long_tail(rng: Random, night: Night) -> Series:
    """A warm-up of parts that each take their own time."""
    size, fade, power = some(rng, night), log_uniform(rng, 0.01, 0.06), rng.uniform(0.5, 0.8)
    return Series([size * (1 - math.exp(-(now / fade) ** power)) for now in night.progress],
                  faintest=0.2 * size)


def two_tides(rng: Random, night: Night) -> Series:
    """Two loads, each with a period of its own."""
    waves = [(some(rng, night) / 4, rng.uniform(low, 3 * low), rng.random()) for low in (3, 9)]
    return Series([sum(size * (1 + math.sin(math.tau * (peaks * now + phase)))
                       for size, peaks, phase in waves) for now in night.progress],
                  faintest=2 * sum(size for size, _, _ in waves))


def recycled_workers(rng: Random, night: Night) -> Series:
    """Workers swell, and each is replaced when it has served its term."""
    size, term = some(rng, night), rng.uniform(0.05, 0.2)
    workers = [term * rng.uniform(0.8, 1.2) for _ in range(rng.randint(2, 8))]
    return Series([size * sum(now / life % 1 for life in workers) / len(workers)
                   for now in night.progress], faintest=0.8 * size)


def tour(rng: Random, night: Night) -> Series:
    """Many levels in turn, each of which leaves something in a cache on its first visit."""
    count = rng.randint(4, 16)
    sizes = [some(rng, night) for _ in range(count)]
    total = count * rng.randint(5, 20)
    cycles = [int(now * total) for now in night.progress]
    return Series([sizes[n % count] + 0.05 * night.base * min(n, count) for n in cycles],
                  0.1 * night.base, cycles)


def nightly_job(rng: Random, night: Night) -> Series:
    """A job runs a few times, takes much, and its memory drains away slowly."""
    size, wait, phase = some(rng, night), rng.uniform(0.12, 0.3), rng.random()
    return Series([size * math.exp(-((now / wait + phase) % 1) / 0.15) for now in night.progress],
                  faintest=0.3 * size)


def slowing(rng: Random, night: Night) -> Series:
    """A leak that drops to a lower rate, and goes on at that."""
    lost, knee = nights.leak_size(rng, night, 15 * night.jitter), rng.uniform(0.2, 0.55)
    extra = lost * rng.uniform(1, 5)
    return Series([lost * now + extra * min(now, knee) for now in night.progress],
                  leak_per_night=lost)


def released_once(rng: Random, night: Night) -> Series:
    """A leak, and one moment at which something else is let go."""
    lost, moment = nights.leak_size(rng, night, 15 * night.jitter), rng.uniform(0.2, 0.9)
    drop = min(lost * rng.uniform(0.2, 1), night.base / 2)
    return Series([lost * now - drop * (now > moment) for now in night.progress],
                  leak_per_night=lost)


def squeezed_collector(rng: Random, night: Night) -> Series:
    """A heap of fixed size, in which each collection frees less than the one before."""
    size, rows = some(rng, night), len(night.progress)
    lost, flow = size * rng.uniform(0.2, 0.8), size * log_uniform(rng, 10, 60) / rows
    garbage, extra = 0.0, []
    for now in night.progress:
        garbage = (garbage + flow * rng.uniform(0.5, 1.5)) % (size - lost * now)
        extra.append(lost * now + garbage)
    return Series(extra, leak_per_night=lost)


def office_hours(rng: Random, night: Night) -> Series:
    """It leaks only while it is in use, which is three to eight times in the run."""
    days, duty, phase = rng.uniform(3, 8), rng.uniform(0.25, 0.6), rng.random()
    used = list(accumulate((days * now + phase) % 1 < duty for now in night.progress))
    lost = nights.leak_size(rng, night, 15 * night.jitter)
    return Series([lost * hours / used[-1] for hours in used], leak_per_night=lost)


def lumps(rng: Random, night: Night) -> Series:
    """Lost buffers of very different sizes."""
    size, count = nights.leak_size(rng, night, night.jitter), rng.randint(25, 200)
    extra = staircase(night, [(rng.random(), size * rng.lognormvariate(0, 1))
                              for _ in range(count)])
    return Series(extra, leak_per_night=extra[-1])


def compound(rng: Random, night: Night) -> Series:
    """What is lost grows by a share of itself."""
    lost, doublings = nights.leak_size(rng, night, 15 * night.jitter), rng.uniform(2, 7)
    return Series([lost * 2 ** (doublings * (now - 1)) for now in night.progress],
                  leak_per_night=lost * (1 - 2**-doublings))


def growing_vector(rng: Random, night: Night) -> Series:
    """A list that grows by a quarter or a half when full, beside a working set that wanders."""
    lost, factor = nights.leak_size(rng, night, 80 * night.jitter), rng.choice((1.25, 1.5))
    first = lost * log_uniform(rng, 0.001, 0.002)
    return Series([first * factor ** math.ceil(math.log(max(1, lost * now / first), factor))
                   + 2 * night.jitter * luck
                   for now, luck in zip(night.progress, wander(rng, night, 0.01))],
                  leak_per_night=lost)


def late_after_fill(rng: Random, night: Night) -> Series:
    """A warm-up, a quiet spell, and then a leak."""
    warm, onset = nights.warm_up(rng, night), rng.uniform(0.35, 0.65)
    lost = nights.leak_size(rng, night, max(2 * warm.faintest, 15 * night.jitter))
    return Series([held + lost * max(0, now - onset)
                   for held, now in zip(warm.extra, night.progress)], leak_per_night=lost)


def with_gaps(rng: Random, night: Night) -> Series:
    """A leak of which long stretches went unrecorded."""
    starts = [rng.uniform(0.1, 0.75) for _ in range(2)]
    return replace(nights.leaking(nights.warm_up)(rng, night),
                   gaps=tuple((start, start + rng.uniform(0.05, 0.2)) for start in starts))


HOSTS: tuple[Family, ...] = (
    batch_eviction, slabs, backlog, resized_heap, hyperbolic, outliers, shrinking, reloads,
    filled_under_load, lazy_modules, ringing, long_tail, two_tides, recycled_workers, tour,
    nightly_job)
LEAKS: tuple[Family, ...] = (slowing, released_once, squeezed_collector, office_hours, lumps,
                             compound, growing_vector, late_after_fill, with_gaps)
FAMILIES = nights.families(HOSTS, HOSTS, LEAKS)
