"""Checks that both kinds of metric share."""

import numpy as np
from numpy.typing import ArrayLike

from facelib.errors import InputError


def vector(values: ArrayLike, name: str, length: int | None = None) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim != 1 or not array.size:
        raise InputError(f"{name} must be one-dimensional and not empty, but has shape {array.shape}")
    if length is not None and len(array) != length:
        raise InputError(f"{name} has {len(array)} entries, where {length} are needed")
    return array


def finite(values: np.ndarray, name: str) -> np.ndarray:
    numbers = values.astype(np.float64)
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} has a NaN or an infinity at index {np.isfinite(numbers).argmin()}")
    return numbers
