"""Estimates with confidence intervals."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

Unit = Literal["percent", "points", "ratio", "number"]
ALPHA = 0.05
#: With fewer values than this there is no interval. Two accuracies agree too often to show their spread.
FEWEST = 3


def show(value: float, unit: Unit, suffix: bool = True, digits: int = 1) -> str:
    """A number as the book prints it. Percentages and points are held as fractions."""
    if np.isnan(value):
        return "not available"
    match unit:
        case "percent":
            text, ending = f"{100 * value:.{digits}f}", "%"
        case "points":
            text, ending = f"{100 * value:+z.{1 if abs(value) >= 0.0995 else 2}f}", " points"
        case _:
            text = np.format_float_positional(value, 3, fractional=False, trim="-")
            ending = "×" if unit == "ratio" else ""
    return text.replace("-", "−") + (ending if suffix else "")


@dataclass(frozen=True)
class Estimate:
    """A value and its interval. In a sentence, ``f"{estimate}"`` gives both, and ``f"{estimate:value}"`` one.

    ``bounds(alpha)`` is the interval that misses with that chance: NaN where there are too few values.
    """

    value: float
    bounds: Callable[[float], tuple[float, float]] = field(repr=False)
    unit: Unit = "number"

    @property
    def low(self) -> float:
        return self.bounds(ALPHA)[0]

    @property
    def high(self) -> float:
        return self.bounds(ALPHA)[1]

    def __format__(self, style: str) -> str:
        text = show(self.value, self.unit)
        if style == "value" or np.isnan(self.low):
            return text
        return f"{text} ({show(self.low, self.unit, False)} to {show(self.high, self.unit, False)})"

    def __str__(self) -> str:
        return format(self)


def _student(centre: float, error: float, df: float, unit: Unit) -> Estimate:
    def bounds(alpha: float) -> tuple[float, float]:
        half = float(stdtrit(df, 1 - alpha / 2)) * error
        low, high = centre - half, centre + half
        return (max(low, 0), min(high, 1)) if unit == "percent" else (low, high)

    return Estimate(centre, bounds, unit)


def _unanimous(value: float, n: int, unit: Unit) -> Estimate:
    def bounds(alpha: float) -> tuple[float, float]:
        rare = 1 - (alpha / 2) ** (1 / n)
        return max(value - rare, 0 if unit == "percent" else -1), min(value + rare, 1)

    return Estimate(value, bounds, unit)


def mean(values: ArrayLike, unit: Unit = "percent") -> Estimate:
    """The mean over splits, with Student's t interval."""
    x = np.asarray(values, float)
    error = x.std(ddof=1) / np.sqrt(len(x)) if len(x) >= FEWEST else np.nan
    return _student(float(x.mean()) if len(x) else np.nan, float(error), len(x) - 1, unit)


def difference(a: ArrayLike, b: ArrayLike, unit: Unit = "points") -> Estimate:
    """``a - b`` on the same splits, with the paired t interval."""
    return mean(np.asarray(a, float) - np.asarray(b, float), unit)


def ratio(a: ArrayLike, b: ArrayLike) -> Estimate:
    """``a / b`` for times on the same splits: the paired t interval of their logarithms."""
    with np.errstate(divide="ignore", invalid="ignore"):
        log = difference(np.log(a), np.log(b), "number")
    return Estimate(float(np.exp(log.value)), lambda alpha: tuple(np.exp(log.bounds(alpha)).tolist()), "ratio")


def spread_ratio(a: ArrayLike, b: ArrayLike) -> Estimate:
    """The ratio of two standard deviations on the same splits, with Pitman and Morgan's interval."""
    x, y = np.asarray(a, float), np.asarray(b, float)
    if len(x) < FEWEST or np.ptp(x) == 0 or np.ptp(y) == 0:
        return Estimate(np.nan, lambda alpha: (np.nan, np.nan), "ratio")
    value, df = float(x.std() / y.std()), len(x) - 2
    unshared = max(1 - np.corrcoef(x, y)[0, 1] ** 2, 0)

    def bounds(alpha: float) -> tuple[float, float]:
        factor = float(np.exp(np.arccosh(1 + 2 * unshared * stdtrit(df, 1 - alpha / 2) ** 2 / df) / 2))
        return value / factor, value * factor

    return Estimate(value, bounds, "ratio")


def over_people(scores: ArrayLike, people: ArrayLike, unit: Unit = "percent") -> Estimate:
    """The mean of ``scores`` (training seeds by test items) on a fixed test set.

    The error has two parts: that of resampling ``people`` (one an item), and the spread over seeds. For a
    comparison, pass the difference of two methods' scores. With one seed there is no interval.
    One outcome for everyone shows only that others are rare, so it gets the exact binomial bound.
    """
    x = np.atleast_2d(np.asarray(scores, float))
    _, person = np.unique(np.asarray(people), return_inverse=True)
    totals, counts = np.bincount(person, x.mean(0)), np.bincount(person)
    n_seeds, n = len(x), len(counts)
    if n_seeds < 2 or n < FEWEST:
        return _student(float(x.mean()), np.nan, 1, unit)
    if unit in ("percent", "points") and not np.ptp(x):
        return _unanimous(float(x.flat[0]), n, unit)
    # The jackknife: leave out each person in turn.
    from_people = (n - 1) * np.var((totals.sum() - totals) / (counts.sum() - counts))
    from_seeds = x.mean(1).var(ddof=1) / n_seeds
    variance = from_people + from_seeds
    df = variance**2 / (from_people**2 / (n - 1) + from_seeds**2 / (n_seeds - 1)) if variance else n - 1
    return _student(float(x.mean()), float(np.sqrt(variance)), df, unit)
