"""From whatever the user names to faces."""

import atexit
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from facelib.datasets.archives import unpack
from facelib.datasets.arrays import Arrays, read_arrays
from facelib.datasets.catalogue import CATALOGUE
from facelib.datasets.cross_age import face_list, is_face_list
from facelib.datasets.faces import FaceSet, gather
from facelib.datasets.listings import Listing, csv_listing, person_folders
from facelib.datasets.pairs import read_bin
from facelib.errors import InputError, nearest


def load(source: str | Path, *, size: tuple[int, int] | None = None, grey: bool = False) -> FaceSet:
    """Read a dataset into memory.

    Args:
        source: a name from the catalogue; a folder of person folders, or a zip of one; a CSV of paths, labels
            and ages; or a ``.mat`` or ``.npz`` file, as ``faces.mat@28x23`` if its images are flat.
        size: (rows, columns) to resample every image to. By default, the most common size.
        grey: turn colour into grey.
    """
    found = _open(source)
    faces = gather(found.images, found.labels, found.ages, size=size, grey=grey)
    entry = CATALOGUE.get(_key(source))
    path = Path(source).resolve()
    name = entry.name if entry else path.name if path.is_dir() else path.stem
    # A set's terms follow it when it is named by its path.
    restricted = [e for e in CATALOGUE.values() if not e.showable]
    inside = any(path.is_relative_to(e.home.resolve()) or e.name in path.name.lower() for e in restricted)
    return replace(faces, name=name, notes=found.notes + faces.notes, showable=entry.showable if entry else not inside)


def listing(source: str | Path) -> Listing:
    """List a dataset's image files without reading them, for sets too large for memory."""
    found = _open(source)
    if not isinstance(found, Listing):
        raise InputError(f"{source} holds arrays, not image files. Read it with load().")
    return found


def _key(source: str | Path) -> str:
    """A string may be a catalogue name, in any letter case. A Path is always a path."""
    return source.lower() if isinstance(source, str) else ""


def _open(source: str | Path) -> Listing | Arrays:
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
            scratch = tempfile.mkdtemp(prefix="facelib-")
            atexit.register(shutil.rmtree, scratch, ignore_errors=True)
            (folder := Path(scratch, path.name)).mkdir()
            unpack(path, folder, path)
            return person_folders(folder)
    raise InputError(f"Cannot load {path}: give a folder, or a .zip, .csv, .mat or .npz file.")
