"""Whether recomputed trials agree with recorded ones. The book's page "The record" gives the tolerance."""

import re
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np
import pandas as pd

#: Columns that measure the machine, and not the method.
TIMING = re.compile(r"(^|_)(seconds|ms|us|mib)$")
#: How far a number may move, and how far a column may move on average: as shares of 1, or of its largest value.
MOST, ON_AVERAGE = 0.03, 0.005
#: The share of a text column's words that may change.
WORDS = 0.1
#: How far a chaotic trial may move, in standard deviations over the recorded repeats, if that is more than MOST.
SPREADS = 3


def identical(fresh: pd.DataFrame, kept: pd.DataFrame) -> bool:
    """The same rows, but for timings and the last of the ten digits that are stored."""
    fresh, kept = _results(fresh), _results(kept)
    if len(fresh) != len(kept) or set(fresh) != set(kept):
        return False
    return all(
        np.allclose(fresh[name], kept[name], rtol=1e-8, atol=1e-12, equal_nan=True)
        if _numeric(fresh[name], kept[name])
        else _words(fresh[name]) == _words(kept[name])
        for name in kept
    )


def faults(fresh: pd.DataFrame, kept: pd.DataFrame) -> Iterator[str]:
    """How one trial's rows go beyond the tolerance, number by number."""
    fresh, kept = _results(fresh), _results(kept)
    if len(fresh) != len(kept):
        yield f"it gives {len(fresh)} rows, and the record has {len(kept)}"
        return
    yield from _other_columns(fresh, kept)
    for name in kept.columns.intersection(fresh.columns):
        new, old = fresh[name], kept[name]
        if not _numeric(new, old):
            rows = zip(_words(new), _words(old), strict=True)
            if (changed := np.mean([a != b for row in rows for a, b in zip_longest(*row)])) > WORDS:
                yield f"{changed:.0%} of the words in '{name}' change"
            continue
        new, old = new.astype(float), old.astype(float)
        known = (new.notna() | old.notna()) & (new != old)
        scale = max([1, *old[np.isfinite(old)].abs()])
        change = ((new - old).abs() / scale).fillna(np.inf).where(known, 0)
        if change.max() > MOST:
            row = change.idxmax()
            yield f"'{name}' is {new[row]:.4g} in row {row + 1}, and the record has {old[row]:.4g}"
        elif change.sum() / old.count() > ON_AVERAGE:
            yield f"'{name}' moves by {scale * change.sum() / old.count():.2g} on average"


def chaotic_faults(fresh: pd.DataFrame, repeats: pd.DataFrame, repeat: int) -> Iterator[str]:
    """The same for a trial in which rounding acts like another seed. ``repeats`` has all of its recorded runs.

    Only each method's mean of each share, such as an accuracy, can be expected to come back.
    """
    fresh, repeats = _results(fresh), _results(repeats)
    kept = repeats[repeats.repeat == repeat] if len(repeats) else repeats
    if fresh.empty or kept.empty:
        yield from faults(fresh, kept)
        return
    yield from _other_columns(fresh, _results(kept))
    fresh, repeats = (rows.assign(method=rows.get("method", "the trial")) for rows in (fresh, repeats))
    shares = [
        name
        for name in repeats.columns.intersection(fresh.columns).drop("repeat")
        if _numeric(fresh[name], repeats[name]) and repeats[name].dropna().astype(float).between(0, 1).all()
    ]
    runs = repeats.groupby(["repeat", "method"], sort=False)[shares].mean()
    new, old = fresh.groupby("method", sort=False)[shares].mean(), runs.loc[repeat]
    if others := set(new.index) ^ set(old.index):
        yield f"only one of it and the record has {', '.join(sorted(map(str, others)))}"
        return
    allowed = np.fmax(MOST, SPREADS * runs.groupby("method").std())
    for method in old.index:
        for name in shares:
            a, b = new.loc[method, name], old.loc[method, name]
            if np.isnan(a) != np.isnan(b) or abs(a - b) > allowed.loc[method, name]:
                yield f"the mean '{name}' of {method} is {a:.4g}, and the record has {b:.4g}"


def _results(rows: pd.DataFrame) -> pd.DataFrame:
    """Without timings, and without the columns that only other trials fill."""
    filled = [name for name in rows if not TIMING.search(name) and (rows[name].notna() & (rows[name] != "")).any()]
    return rows[filled].reset_index(drop=True)


def _other_columns(fresh: pd.DataFrame, kept: pd.DataFrame) -> Iterator[str]:
    for name in sorted(set(fresh) ^ set(kept)):
        yield f"the record lacks its column '{name}'" if name in fresh else f"it no longer gives '{name}'"


def _numeric(*columns: pd.Series) -> bool:
    return all(map(pd.api.types.is_numeric_dtype, columns))


def _words(column: pd.Series) -> list[list[str]]:
    return [re.split(r"[\s,]+", str(cell)) for cell in column]
