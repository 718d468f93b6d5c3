"""Leak detectors as people commonly write them. Each takes times and bytes, and says "leak"."""

import math
from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Callable
from statistics import fmean

Values = list[float]


def line(times: Values, sizes: Values) -> tuple[float, float]:
    """The least-squares slope, and R squared."""
    mean_time, mean_size = fmean(times), fmean(sizes)
    cross = sum((time - mean_time) * (size - mean_size) for time, size in zip(times, sizes))
    slope = cross / sum((time - mean_time) ** 2 for time in times)
    return slope, slope * cross / (sum((size - mean_size) ** 2 for size in sizes) or 1)


def grew_a_tenth(times: Values, sizes: Values) -> bool:
    tenth = max(1, len(sizes) // 10)
    return fmean(sizes[-tenth:]) > 1.1 * fmean(sizes[:tenth])


def least_squares(times: Values, sizes: Values) -> bool:
    slope, explained = line(times, sizes)
    return slope > 0 and explained * (len(times) - 2) > 1.96**2 * (1 - explained)


def mann_kendall(times: Values, sizes: Values) -> bool:
    half = sizes[len(sizes) // 2:]
    earlier: Values = []
    score = 0
    for size in half:
        score += bisect_left(earlier, size) - (len(earlier) - bisect_right(earlier, size))
        insort(earlier, size)

    def spread(count: int) -> float:
        return count * (count - 1) * (2 * count + 5) / 18

    return score > 1.96 * math.sqrt(spread(len(half)) - sum(map(spread, Counter(half).values())))


def straight_end(times: Values, sizes: Values) -> bool:
    """The last half or quarter is straight, and would double memory within 17 such runs."""
    ends = [line(times[-len(times) // part:], sizes[-len(sizes) // part:]) for part in (2, 4)]
    return any(explained >= 0.8 and 17 * slope * times[-1] > sizes[-1] for slope, explained in ends)


def predict_linear(times: Values, sizes: Values) -> bool:
    """The last tenth, carried on for 2.4 runs (a day after ten hours), passes the peak by 25%."""
    tenth = max(3, len(sizes) // 10)
    slope, _ = line(times[-tenth:], sizes[-tenth:])
    return fmean(sizes[-tenth:]) + slope * 2.4 * times[-1] > 1.25 * max(sizes)


RULES: dict[str, Callable[[Values, Values], bool]] = {
    "Grew by a tenth": grew_a_tenth,
    "Least-squares t-test": least_squares,
    "Mann-Kendall, second half": mann_kendall,
    "R² of the end over 0.8": straight_end,
    "predict_linear": predict_linear,
}
