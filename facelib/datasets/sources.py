"""From whatever the user names to faces."""

import atexit
import re
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from facelib.datasets import limits
from facelib.datasets.archives import unpack
from facelib.datasets.arrays import read_arrays
from facelib.datasets.catalogue import CATALOGUE
from facelib.datasets.cross_age import face_list, is_face_list
from facelib.datasets.detection import Aligning, aligned_face, uncropped
from facelib.datasets.faces import FaceSet
from facelib.datasets.gathering import gather
from facelib.datasets.listings import Listing, person_folders
from facelib.datasets.lists import csv_listing
from facelib.datasets.pairs import read_bin
from facelib.errors import InputError, nearest
from facelib.progress import progress

_UNTIL_EXIT = ExitStack()
atexit.register(_UNTIL_EXIT.close)


def load(
    source: str | Path,
    *,
    size: tuple[int, int] | None = None,
    grey: bool = False,
    align: bool = False,
    max_side: int | None = None,
) -> FaceSet:
    """Read a dataset into memory.

    Args:
        source: a name from the catalogue; a folder of person folders, or a zip of one; a CSV of paths, labels
            and ages; or a ``.mat`` or ``.npz`` file, as ``faces.mat@28x23`` if its images are flat.
        size: (rows, columns) to resample every image to. By default, the most common size.
        grey: turn colour into grey.
        align: first find each image's main face with MTCNN, and put it on the five-point template, at 112×112.
            Images with no face are left out, and the notes name them. A set that comes aligned stays as it is.
        max_side: without ``size``, shrink each larger image to this many pixels, in its own proportions.
    """
    for name, value, shape in ("size", size, (2,)), ("max_side", max_side, ()):
        given = np.asarray(value)
        if value is not None and not (given.shape == shape and given.dtype.kind in "iu" and given.min() > 0):
            raise InputError(f"{name} must be {'(rows, columns)' if shape else 'a number'} of pixels, not {value!r}.")
    if size is not None and size[0] * size[1] > limits.PIXELS:
        raise InputError(f"size is over the limit of {limits.PIXELS:,} pixels.")
    with ExitStack() as scratch:
        found = _open(source, scratch)
        search = align and not found.aligned
        images = map(aligned_face, uncropped(found).images) if search else found.images
        with progress("Aligning" if search else "Reading", len(found), "image", images) as shown:
            faces = gather(found, shown, size=size, grey=grey, max_side=max_side)
    entry = CATALOGUE.get(_key(source))
    # A set's terms follow it when it is named by its path.
    path, restricted = Path(source).expanduser().resolve(), [e for e in CATALOGUE.values() if not e.showable]
    inside = any(path.is_relative_to(e.home.resolve()) or e.name in path.name.lower() for e in restricted)
    name, showable = (entry.name, entry.showable) if entry else (_plain_name(source), not inside)
    return replace(faces, name=name, showable=showable)


def listing(source: str | Path, *, align: bool = False) -> Listing:
    """List a dataset's image files without reading them, for sets too large for memory.

    It takes what ``load`` does; a file of arrays is read whole. With ``align`` its reader aligns each face.
    Where there is none, it warns and takes the central square.
    """
    found = _open(source, _UNTIL_EXIT)
    if align and not found.aligned:
        return replace(found, reader=Aligning(uncropped(found).reader), cropped=True, aligned=True)
    return found


def dataset_name(source: str | Path) -> str:
    """What a run calls a set. A user's folder that happens to be called orl is not the paper's ORL, and is marked."""
    if _key(source).partition(":")[0] in CATALOGUE:
        return _key(source)
    name = _plain_name(source)
    return f"{name} (own copy)" if name in (*CATALOGUE, "overall") else name


def _plain_name(source: str | Path) -> str:
    path = Path(source).expanduser().resolve()
    return path.name if path.is_dir() else path.stem


def _key(source: str | Path) -> str:
    """A string may be a catalogue name, in any letter case. A Path is always a path."""
    return source.lower() if isinstance(source, str) else ""


def _open(source: str | Path, scratch: ExitStack) -> Listing:
    """A zip is unpacked into a folder that lasts as long as ``scratch``."""
    if source == "":
        raise InputError("The dataset's name is empty. For the current folder, write a full stop.")
    if _key(source) in CATALOGUE:
        return CATALOGUE[_key(source)].open()
    path, shape = Path(source).expanduser(), None
    if match := re.fullmatch(r"(.+\.(?:mat|npz))@(\d+)x(\d+)", str(path), re.IGNORECASE):
        path, shape = Path(match[1]), (int(match[2]), int(match[3]))
    if path.is_dir():
        return person_folders(path)
    if not path.exists():
        raise InputError(
            f"'{source}' is not a file, a folder or one of the datasets {', '.join(CATALOGUE)}."
            + nearest(str(source), CATALOGUE)
        )
    match path.suffix.lower():
        case ".txt" if is_face_list(path):
            return face_list(path)
        case ".bin":
            return read_bin(path).faces
        case ".csv" | ".tsv" | ".txt":
            return csv_listing(path)
        case ".mat" | ".npz":
            return read_arrays(path, shape)
        case ".zip":
            folder = Path(scratch.enter_context(tempfile.TemporaryDirectory(prefix="facelib-")), path.name)
            folder.mkdir()
            unpack(path, folder, path)
            return person_folders(folder)
        case ".xlsx" | ".xls" | ".ods" | ".numbers":
            raise InputError(f"Cannot load {path}: save the sheet as 'CSV UTF-8', and name that file.")
    raise InputError(f"Cannot load {path}: give a folder, or a .zip, .csv, .mat or .npz file.")
