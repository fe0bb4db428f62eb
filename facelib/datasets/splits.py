"""Train and test splits, person by person. Identical images always stay on one side."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from facelib.datasets.faces import FaceSet
from facelib.errors import InputError

Seed = int | np.random.Generator | None


class Split(NamedTuple):
    """Row numbers. A list of splits serves as scikit-learn's ``cv``."""

    train: np.ndarray
    test: np.ndarray


def split(faces: FaceSet, train_size: int | float, seed: Seed = None) -> Split:
    """Draw each person's training images at random: a number of them, or a fraction, rounded up.

    A person with too few keeps one photograph for testing. A person with only one is left out, and so is a
    photograph filed under two people; ``faces.notes`` names both.
    """
    if not (0 < train_size < 1 if isinstance(train_size, float) else train_size >= 1):
        raise InputError(f"train_size must be a whole number from 1, or a fraction below 1, not {train_size}.")
    train: list[int] = []
    test: list[int] = []
    for photographs in _people(faces, np.random.default_rng(seed)):
        n = sum(map(len, photographs))
        quota = math.ceil(round(train_size * n, 9)) if isinstance(train_size, float) else train_size
        taken = 0
        for copies in photographs:
            if not taken or (taken + len(copies) <= quota and taken + len(copies) < n):
                train += copies
                taken += len(copies)
            else:
                test += copies
    return Split(np.sort(train), np.sort(test))


def folds(faces: FaceSet, n_folds: int = 5, seed: Seed = None) -> list[Split]:
    """Deal each person's images evenly into folds, the odd ones to the last. Each fold is tested once.

    There are fewer folds if no one has enough images to fill them all.
    """
    rng = np.random.default_rng(seed)
    fold_of = np.full(len(faces), -1)
    for photographs in _people(faces, rng):
        n = sum(map(len, photographs))
        room = (n + np.arange(n_folds)) // n_folds
        for copies in sorted(photographs, key=len, reverse=True):
            fold = rng.choice(np.flatnonzero(room >= min(len(copies), room.max())))
            fold_of[copies] = fold
            room[fold] -= len(copies)
    used = fold_of >= 0
    return [
        Split(np.flatnonzero(used & (fold_of != k)), np.flatnonzero(fold_of == k)) for k in np.unique(fold_of[used])
    ]


def _people(faces: FaceSet, rng: np.random.Generator) -> list[list[list[int]]]:
    """For each person who can be split: their photographs, shuffled, each as the rows of its copies."""
    rows: defaultdict[str, defaultdict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row in np.flatnonzero(~faces.disputed).tolist():
        rows[faces.labels[row]][faces.groups[row]].append(row)
    people = [list(photographs.values()) for photographs in rows.values() if len(photographs) > 1]
    if len(people) < 2:
        raise InputError(
            f"Cannot split these {len(faces)} images of {faces.name}: that needs two people with two different "
            f"photographs each, and there are {len(people)}. A chapter splits its training half again, to choose "
            "settings, so it needs three photographs a person."
        )
    return [[photographs[i] for i in rng.permutation(len(photographs))] for photographs in people]
