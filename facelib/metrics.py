"""Identification and verification metrics. A higher score always means more alike.

Identification ranks *people*: a person scores as their best gallery image does, and a tie counts against
the probe. Verification accepts a pair whose score is at least the threshold.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facelib.errors import InputError

#: Scores n probes against m gallery items, as an (n, m) array.
Score = Callable[[np.ndarray, np.ndarray], np.ndarray]

_CHUNK_BYTES = 2**28  # scores held at once
_CHUNK_PROBES = 2048
_TILE_IMAGES = 2048  # gallery images in one call of the score function


class LeaveOneOut(NamedTuple):
    """The indices of the images that had a match to find, and the rank of each."""

    probes: np.ndarray
    ranks: np.ndarray


class ROC(NamedTuple):
    """False and true accept rates at each threshold, from (0, 0) to (1, 1)."""

    far: np.ndarray
    tar: np.ndarray
    thresholds: np.ndarray


class Verification(NamedTuple):
    """Whether each pair was decided rightly, and each fold's accuracy and threshold."""

    correct: np.ndarray
    accuracies: np.ndarray
    thresholds: np.ndarray

    @property
    def accuracy(self) -> float:
        """The mean over folds."""
        return float(self.accuracies.mean())


def cosine(probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """The cosine of each probe with each gallery row. A zero vector scores 0."""
    return _unit(probes) @ _unit(gallery).T


def negative_euclidean(probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """Minus the Euclidean distance of each probe from each gallery row."""
    x, y = np.asarray(probes, np.float64), np.asarray(gallery, np.float64)
    squared = np.vecdot(x, x)[:, None] - 2 * x @ y.T + np.vecdot(y, y)
    return -np.sqrt(np.maximum(squared, 0))


def ranks(scores: ArrayLike, probe_labels: ArrayLike, gallery_labels: ArrayLike) -> np.ndarray:
    """The rank, from 1, of each probe's person, given (probes, gallery images) scores."""
    matrix = np.asarray(scores)
    if matrix.ndim != 2:
        raise InputError(f"scores must have shape (probes, gallery images), not {matrix.shape}")
    own, people = _people(probe_labels, gallery_labels, *matrix.shape)
    return _rank(lambda rows, columns: matrix[np.ix_(rows, columns)], np.arange(len(own)), own, people)


def embedding_ranks(
    probes: ArrayLike,
    gallery: ArrayLike,
    probe_labels: ArrayLike,
    gallery_labels: ArrayLike,
    *,
    score: Score = cosine,
) -> np.ndarray:
    """As :func:`ranks`, but calling ``score`` on blocks of rows, so the whole matrix is never held."""
    x, y = _embeddings(probes, "probes"), _embeddings(gallery, "gallery")
    if x.shape[1] != y.shape[1]:
        raise InputError(f"probes have {x.shape[1]} features, but the gallery has {y.shape[1]}")
    own, people = _people(probe_labels, gallery_labels, len(x), len(y))
    return _rank(lambda rows, columns: score(x[rows], y[columns]), np.arange(len(x)), own, people)


def leave_one_out_ranks(
    embeddings: ArrayLike,
    labels: ArrayLike,
    *,
    score: Score = cosine,
    ages: ArrayLike | None = None,
    min_age_gap: float = 0,
) -> LeaveOneOut:
    """Rank each image against all the others.

    The probe's own images that are less than ``min_age_gap`` years from it leave the gallery too.
    An image left without a match is no probe, but stays in the gallery of the others.
    """
    x = _embeddings(embeddings, "embeddings")
    people, _ = _people(labels, labels, len(x), len(x))
    if min_age_gap <= 0:
        years, gap = np.arange(len(x), dtype=float), 1.0  # each image is near itself alone
    elif ages is None:
        raise InputError("min_age_gap needs ages")
    else:
        years, gap = _finite(_vector(ages, "ages", len(x)), "ages"), min_age_gap

    youngest, oldest = np.full(len(x), np.inf), np.full(len(x), -np.inf)
    np.minimum.at(youngest, people, years)
    np.maximum.at(oldest, people, years)
    probes = np.flatnonzero(np.maximum(years - youngest[people], oldest[people] - years) >= gap)
    if not len(probes):
        apart = f" at least {min_age_gap} years apart" if min_age_gap > 0 else ""
        raise InputError(f"leave-one-out needs a person with two images{apart}")

    def block(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        scores = _floats(score(x[rows], x[columns])).copy()
        i, j = np.nonzero(people[rows, None] == people[columns])
        near = np.abs(years[rows[i]] - years[columns[j]]) < gap
        scores[i[near], j[near]] = -np.inf
        return scores

    return LeaveOneOut(probes, _rank(block, probes, people, people))


def cmc_from_ranks(probe_ranks: ArrayLike, max_rank: int) -> np.ndarray:
    """The share of probes at rank 1 or better, 2 or better, and so on to ``max_rank``."""
    found = _vector(probe_ranks, "ranks")
    return np.searchsorted(np.sort(found), np.arange(1, max_rank + 1), side="right") / len(found)


def cmc(scores: ArrayLike, probe_labels: ArrayLike, gallery_labels: ArrayLike) -> np.ndarray:
    """The cumulative match curve, an entry for each person in the gallery: ``[0]`` is the rank-1 rate."""
    found = ranks(scores, probe_labels, gallery_labels)
    return cmc_from_ranks(found, len(set(np.asarray(gallery_labels).tolist())))


def roc(scores: ArrayLike, same: ArrayLike) -> ROC:
    """The ROC of pairs, where ``same`` is true, or 1, for a genuine pair, and false, 0 or -1 otherwise."""
    false_accepts, true_accepts, thresholds = _accepts(*_pairs(scores, same))
    return ROC(false_accepts / false_accepts[-1], true_accepts / true_accepts[-1], thresholds)


def roc_area(scores: ArrayLike, same: ArrayLike) -> float:
    """The chance that a genuine pair outscores an impostor pair, counting a tie as a half."""
    curve = roc(scores, same)
    return float(np.trapezoid(curve.tar, curve.far))


def eer(scores: ArrayLike, same: ArrayLike) -> float:
    """The equal error rate: where the ROC, drawn with straight segments, has FAR = 1 - TAR."""
    curve = roc(scores, same)
    return float(np.interp(1, curve.far + curve.tar, curve.far))


def tar_at_far(scores: ArrayLike, same: ArrayLike, far: float) -> float:
    """The best true accept rate of any threshold whose false accept rate is at most ``far``."""
    if not 0 <= far <= 1:
        raise InputError(f"far must be between 0 and 1, not {far}")
    curve = roc(scores, same)
    return float(curve.tar[curve.far <= far].max())


def ten_fold(scores: ArrayLike, same: ArrayLike, folds: ArrayLike | None = None) -> Verification:
    """Decide each fold's pairs at the threshold that is most accurate on the other folds.

    ``folds`` names each pair's fold. By default fold k is the k-th tenth of the genuine pairs and of the
    impostor pairs, which gives the published folds of LFW, CACD-VS and CALFW.
    """
    values, genuine = _pairs(scores, same)
    names = _tenths(genuine) if folds is None else _vector(folds, "folds", len(values))
    fold = np.unique(names, return_inverse=True)[1]
    if fold.max() == 0:
        raise InputError("folds must name at least two folds")
    thresholds = np.array([_threshold(values[fold != k], genuine[fold != k]) for k in range(fold.max() + 1)])
    correct = (values >= thresholds[fold]) == genuine
    return Verification(correct, np.bincount(fold, correct) / np.bincount(fold), thresholds)


def _rank(block: Score, probes: np.ndarray, own: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Rank ``own[i]`` for each ``i`` in ``probes``; ``block`` scores by probe and gallery index."""
    tiles = list(_tiles(people))
    order = np.concatenate([people[tile[0]] for tile in tiles])
    column_of = np.argsort(order)
    dtype = _floats(block(probes[:1], tiles[0][0, :1])).dtype
    width = max(len(order), *(tile.size for tile in tiles))
    step = int(np.clip(_CHUNK_BYTES // (width * dtype.itemsize), 1, min(_CHUNK_PROBES, len(probes))))

    best = np.empty((step, len(order)), dtype)  # (probes, people)
    found: list[int] = []
    for rows in np.split(probes, range(step, len(probes), step)):
        start = 0
        for tile in tiles:
            scores = np.asarray(block(rows, tile.ravel()))
            if scores.shape != (len(rows), tile.size):
                raise InputError(f"score gave shape {scores.shape}, not {(len(rows), tile.size)}")
            stop = start + tile.shape[1]
            if len(tile) > 1:
                scores = scores.reshape(len(rows), *tile.shape).max(axis=1)
            best[: len(rows), start:stop] = scores
            start = stop
        for probe, row in zip(rows, best, strict=False):
            if np.isnan(row.max()):
                raise InputError(f"probe {probe} has a NaN score")
            found.append(int(np.count_nonzero(row >= row[column_of[own[probe]]])))
    return np.array(found)


def _tiles(people: np.ndarray) -> Iterator[np.ndarray]:
    """Gallery indices as (images, people) rectangles, so that a person's best score is a column's maximum."""
    counts = np.bincount(people)[people]
    order = np.lexsort((people, counts))
    for group in np.split(order, np.flatnonzero(np.diff(counts[order])) + 1):
        rectangle = group.reshape(-1, counts[group[0]]).T
        step = max(1, _TILE_IMAGES // len(rectangle))
        yield from np.split(rectangle, range(step, rectangle.shape[1], step), axis=1)


def _people(
    probe_labels: ArrayLike, gallery_labels: ArrayLike, n_probes: int, n_gallery: int
) -> tuple[np.ndarray, np.ndarray]:
    """Number the gallery's people from 0, and give each probe's number and each gallery image's."""
    probe = _vector(probe_labels, "probe labels", n_probes).tolist()
    gallery = _vector(gallery_labels, "gallery labels", n_gallery).tolist()
    number = {label: i for i, label in enumerate(dict.fromkeys(gallery))}
    if absent := [label for label in dict.fromkeys(probe) if label not in number]:
        raise InputError(f"{len(absent)} of the probes' people are not in the gallery, such as {absent[0]!r}")
    return np.array([number[label] for label in probe]), np.array([number[label] for label in gallery])


def _accepts(values: np.ndarray, genuine: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Counts of accepted impostor and genuine pairs, and the thresholds: infinity, then each score."""
    thresholds = np.append(np.inf, np.unique(values)[::-1])
    false_accepts, true_accepts = (
        len(kind) - np.searchsorted(np.sort(kind), thresholds) for kind in (values[~genuine], values[genuine])
    )
    return false_accepts, true_accepts, thresholds


def _threshold(values: np.ndarray, genuine: np.ndarray) -> float:
    """The strictest of the most accurate thresholds, halfway between the two scores that it parts."""
    false_accepts, true_accepts, thresholds = _accepts(values, genuine)
    best = np.argmax(true_accepts - false_accepts)
    return float(np.append(thresholds, -np.inf)[best : best + 2].mean())


def _tenths(genuine: np.ndarray) -> np.ndarray:
    folds = np.empty(len(genuine), int)
    for kind in (genuine, ~genuine):
        if (count := kind.sum()) < 10:
            raise InputError("ten folds need at least ten genuine and ten impostor pairs")
        folds[kind] = np.arange(count) * 10 // count
    return folds


def _pairs(scores: ArrayLike, same: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    values = _finite(_vector(scores, "scores"), "scores")
    flags = _vector(same, "same", len(values))
    if flags.dtype != bool and not any(np.isin(flags, [other, 1]).all() for other in (0, -1)):
        raise InputError("same must hold true and false, 1 and 0, or 1 and -1")
    genuine = flags == 1
    if genuine.all() or not genuine.any():
        raise InputError("verification needs both genuine and impostor pairs")
    return values, genuine


def _vector(values: ArrayLike, name: str, length: int | None = None) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim != 1 or not array.size:
        raise InputError(f"{name} must be one-dimensional and not empty, but has shape {array.shape}")
    if length is not None and len(array) != length:
        raise InputError(f"{name} has {len(array)} entries, where {length} are needed")
    return array


def _finite(values: np.ndarray, name: str) -> np.ndarray:
    numbers = values.astype(np.float64)
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} has a NaN or an infinity at index {np.isfinite(numbers).argmin()}")
    return numbers


def _embeddings(values: ArrayLike, name: str) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim != 2:
        raise InputError(f"{name} must have shape (images, features), not {array.shape}")
    return array


def _floats(values: ArrayLike) -> np.ndarray:
    array = np.asarray(values)
    return array.astype(np.result_type(array, np.float32), copy=False)


def _unit(rows: np.ndarray) -> np.ndarray:
    rows = _floats(rows)
    norms = np.sqrt(np.vecdot(rows, rows))
    return rows / np.where(norms == 0, 1, norms)[:, None]
