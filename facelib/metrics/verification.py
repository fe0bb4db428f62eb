"""Verification. A pair is accepted when its score is at least the threshold."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facelib.errors import InputError
from facelib.metrics.checks import finite, vector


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
    names = _tenths(genuine) if folds is None else vector(folds, "folds", len(values))
    fold = np.unique(names, return_inverse=True)[1]
    if fold.max() == 0:
        raise InputError("folds must name at least two folds")
    thresholds = np.array([_threshold(values[fold != k], genuine[fold != k]) for k in range(fold.max() + 1)])
    correct = (values >= thresholds[fold]) == genuine
    return Verification(correct, np.bincount(fold, correct) / np.bincount(fold), thresholds)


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
    values = finite(vector(scores, "scores"), "scores")
    flags = vector(same, "same", len(values))
    if flags.dtype != bool and not any(np.isin(flags, [other, 1]).all() for other in (0, -1)):
        raise InputError("same must hold true and false, 1 and 0, or 1 and -1")
    genuine = flags == 1
    if genuine.all() or not genuine.any():
        raise InputError("verification needs both genuine and impostor pairs")
    return values, genuine
