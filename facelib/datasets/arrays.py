"""Faces saved as arrays, in a MATLAB ``.mat`` or NumPy ``.npz`` file."""

import hashlib
import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from facelib.datasets import limits
from facelib.datasets.archives import FAULTS
from facelib.datasets.listings import Listing, parse_age, split_columns
from facelib.errors import InputError

IMAGE_KEYS = ("images", "fea", "x", "data")
LABEL_KEYS = ("labels", "gnd", "label", "y", "target")
#: Bytes a value, by MATLAB's class. The rest take eight.
MATLAB_BYTES = {"logical": 1, "int8": 1, "uint8": 1, "int16": 2, "uint16": 2, "int32": 4, "uint32": 4, "single": 4}


def in_file(file: Path, images: np.ndarray, labels: np.ndarray, **rest: Any) -> Listing:
    """List images that lie in one file. Their paths hold a hash, so they change when the pixels do."""
    images = np.ascontiguousarray(images)
    root = file / f"{hashlib.sha256(images.data).hexdigest()[:16]}-{images.shape[1]}"
    paths = [root / f"image {row}" for row in range(1, len(images) + 1)]
    return Listing(paths, labels, reader=lambda path: images[int(path.name.split()[1]) - 1], root=root, **rest)


def variables(file: Path) -> dict[str, Any]:
    """A file's arrays, by lower-case name. Their sizes are checked first, and nothing is unpickled."""
    try:
        found = (_npz if file.suffix.lower() == ".npz" else _mat)(file)
    except InputError:
        raise
    except NotImplementedError:
        raise InputError(f"Cannot read {file}: it is in MATLAB's 7.3 format. Save it with -v7.") from None
    except (*FAULTS, LookupError, TypeError, MemoryError) as error:
        raise InputError(
            f"Cannot read {file}: it is not a whole {file.suffix} file of plain arrays ({error})."
        ) from None
    return {name.lower(): value for name, value in found.items() if not name.startswith("__")}


def _npz(file: Path) -> dict[str, Any]:
    with zipfile.ZipFile(file) as zipped:
        limits.check_bytes(file, sum(member.file_size for member in zipped.infolist()), limits.MEMORY_BYTES)
    with np.load(file) as arrays:
        return {name: np.asarray(array) for name, array in arrays.items()}


def _mat(file: Path) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    with file.open("rb") as stream:
        try:
            declared = sum(math.prod(map(int, shape)) * MATLAB_BYTES.get(kind, 8) for _, shape, kind in whosmat(stream))
            limits.check_bytes(file, max(declared, file.stat().st_size), limits.MEMORY_BYTES)
            return loadmat(stream)
        except MatReadError as error:
            raise ValueError(error) from None


def read_arrays(file: Path, shape: tuple[int, int] | None = None) -> Listing:
    """Read images and labels. Flat images need their ``shape``, (rows, columns), unless they are square."""
    found = variables(file)
    images, labels = (next((found[key] for key in keys if key in found), None) for keys in (IMAGE_KEYS, LABEL_KEYS))
    if images is None or labels is None:
        raise InputError(
            f"Cannot load {file}: it holds {', '.join(found) or 'nothing'}. The images must be named one of "
            f"{', '.join(IMAGE_KEYS)}, and the labels one of {', '.join(LABEL_KEYS)}."
        )
    if 0 in images.shape or images.ndim < 2:
        raise InputError(f"Cannot load {file}: an array of shape {images.shape} holds no images.")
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
    if shape and images.shape[1:3] != shape:
        raise InputError(f"Cannot load {file}: its images have the shape {images.shape[1:]}, not {shape}.")

    def column(*keys: str) -> list[str]:
        texts: list[str] = next(
            (_texts(_dense(found[key]), key, file).ravel().tolist() for key in keys if key in found), []
        )
        if texts and len(texts) != len(labels):
            raise InputError(f"Cannot load {file}: it has {len(texts)} values of {keys[0]} for {len(labels)} images.")
        return texts

    def where(row: int) -> str:
        return f"{file}, image {row + 1}"

    ages = [parse_age(text, where(row)) for row, text in enumerate(column("ages", "age"))]
    rest = split_columns(column("split"), column("group"), where)
    rest["notes"] += notes
    return in_file(file, _bytes(images, file), labels, ages=np.array(ages) if ages else None, **rest)


def _texts(array: np.ndarray, name: str, file: Path) -> np.ndarray:
    """An array of numbers or text, or a cell array of them, as text. Whole numbers have no decimals."""
    try:
        if array.dtype == object:
            array = np.array([np.asarray(cell).item() for cell in array.ravel()])
        if array.dtype.kind not in "buifSU":
            raise ValueError
        texts = np.char.strip(np.char.decode(array, "utf-8") if array.dtype.kind == "S" else array.astype(str))
    except ValueError:
        raise InputError(f"Cannot load {file}: the {name} are not one number or name an image.") from None
    if array.dtype.kind == "f":
        return np.array([text.removesuffix(".0") for text in texts.ravel().tolist()])
    return texts


def _dense(array: Any) -> np.ndarray:
    return array.toarray() if hasattr(array, "toarray") else array


def _labels(array: np.ndarray, file: Path) -> np.ndarray:
    array = np.atleast_1d(array.squeeze())
    if array.ndim > 1 and array.dtype != object:
        one_hot = [axis for axis in (1, 0) if array.ndim == 2 and ((array == 1).sum(axis) == 1).all()]
        if not one_hot:
            raise InputError(f"Cannot load {file}: labels of shape {array.shape} are neither a list nor one-hot.")
        array = array.argmax(one_hot[0]) + 1
    if array.dtype.kind == "f":
        if not np.isfinite(array).all() or (array % 1).any():
            raise InputError(f"Cannot load {file}: some labels are missing or are not whole numbers.")
        array = array.astype(np.int64)
    return _texts(array, "labels", file)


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
