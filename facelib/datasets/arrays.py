"""Faces saved as arrays, in a MATLAB ``.mat`` or NumPy ``.npz`` file."""

import math
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from facelib.errors import InputError

IMAGE_KEYS = ("images", "fea", "x", "data")
LABEL_KEYS = ("labels", "gnd", "label", "y", "target")


@dataclass(frozen=True, eq=False)
class Arrays:
    """Upright uint8 images with their labels and ages, as a file held them."""

    images: np.ndarray
    labels: np.ndarray
    ages: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    sides: np.ndarray | None = None
    sittings: np.ndarray | None = None

    def called(self, row: int) -> str:
        return f"image {row + 1}"


def variables(file: Path) -> dict[str, Any]:
    """A file's arrays, by lower-case name. Nothing is unpickled."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        with file.open("rb") as stream:
            found = np.load(stream) if file.suffix.lower() == ".npz" else loadmat(stream)
            return {name.lower(): found[name] for name in found if not name.startswith("__")}
    except NotImplementedError:
        raise InputError(f"Cannot read {file}: it is in MATLAB's 7.3 format. Save it with -v7.") from None
    except (OSError, EOFError, ValueError, IndexError, MatReadError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"Cannot read {file}: it is not a whole {file.suffix} file of plain arrays ({error})."
        ) from None


def read_arrays(file: Path, shape: tuple[int, int] | None = None) -> Arrays:
    """Read images and labels. Flat images need their ``shape``, (rows, columns), unless they are square."""
    found = variables(file)
    images, labels = (next((found[key] for key in keys if key in found), None) for keys in (IMAGE_KEYS, LABEL_KEYS))
    if images is None or labels is None:
        raise InputError(
            f"Cannot load {file}: it holds {', '.join(found) or 'nothing'}. The images must be named one of "
            f"{', '.join(IMAGE_KEYS)}, and the labels one of {', '.join(LABEL_KEYS)}."
        )
    matlab = file.suffix.lower() == ".mat"
    labels = _labels(_dense(labels), file)
    images = _one_a_row(_dense(images), len(labels), file, matlab)
    notes: tuple[str, ...] = ()
    if images.ndim == 2:
        length, side = images.shape[1], math.isqrt(images.shape[1])
        if shape is None and side**2 == length:
            shape, notes = (side, side), (f"Each row of {length} values was read as a {side}×{side} image.",)
        if shape is None or math.prod(shape) != length:
            raise InputError(
                f"Cannot load {file}: what shape is an image of {length} values? "
                f"Add it to the name, as in {file.name}@ROWSxCOLUMNS."
            )
        images = images.reshape(len(images), *shape, order="F" if matlab else "C")
    if images.ndim == 4 and images.shape[3] == 1:
        images = images[..., 0]
    if images.shape[3:] not in ((), (3,)) or images.ndim < 3:
        raise InputError(f"Cannot load {file}: an image has the shape {images.shape[1:]}, not (h, w) or (h, w, 3).")
    ages = found.get("ages", found.get("age"))
    if ages is not None and ages.size != len(labels):
        raise InputError(f"Cannot load {file}: it has {ages.size} ages for {len(labels)} images.")
    return Arrays(_bytes(images, file), labels, None if ages is None else ages.ravel().astype(float), notes)


def _dense(array: Any) -> np.ndarray:
    return array.toarray() if hasattr(array, "toarray") else array


def _labels(array: np.ndarray, file: Path) -> np.ndarray:
    array = np.atleast_1d(array.squeeze())
    if array.dtype == object:  # a cell array
        array = np.array([cell.item() for cell in array.ravel()])
    if array.ndim > 1:
        one_hot = [axis for axis in (1, 0) if array.ndim == 2 and ((array == 1).sum(axis) == 1).all()]
        if not one_hot:
            raise InputError(f"Cannot load {file}: labels of shape {array.shape} are neither a list nor one-hot.")
        array = array.argmax(one_hot[0]) + 1
    if array.dtype.kind == "f":
        if not np.isfinite(array).all() or (array % 1).any():
            raise InputError(f"Cannot load {file}: some labels are missing or are not whole numbers.")
        array = array.astype(int)
    return np.char.strip(array.astype(str))


def _one_a_row(images: np.ndarray, n: int, file: Path, matlab: bool) -> np.ndarray:
    """Put the axis that counts the images first. NumPy's habit is first; MATLAB has both."""
    axes = [axis for axis in sorted({0, images.ndim - 1}) if images.shape[axis] == n]
    if matlab and len(axes) == 2 and images.ndim == 3:
        raise InputError(f"Cannot load {file}: which axis of {images.shape} counts the images? Save one image a row.")
    if not axes:
        raise InputError(f"Cannot load {file}: {n} labels do not fit images of shape {images.shape}.")
    return np.moveaxis(images, axes[0], 0)


def _bytes(images: np.ndarray, file: Path) -> np.ndarray:
    if images.dtype.kind not in "buif":
        raise InputError(f"Cannot load {file}: the images are not one array of numbers.")
    low, high = images.min(), images.max()
    top = 65535 if images.dtype == np.uint16 and high > 255 else 255 if high > 1 else 1
    if not (low >= 0 and high <= top) or (images.dtype.kind == "f" and 1 < high < 8):
        raise InputError(f"Cannot load {file}: its values run from {low:g} to {high:g}, not 0 to 1 or 0 to 255.")
    return images if images.dtype == np.uint8 and top == 255 else np.rint(images * (255 / top)).astype(np.uint8)
