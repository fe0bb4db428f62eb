"""From whatever the user names to faces."""

import atexit
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from facelib.datasets.archives import unpack
from facelib.datasets.arrays import Arrays, read_arrays
from facelib.datasets.catalogue import CATALOGUE
from facelib.datasets.cross_age import face_list, is_face_list
from facelib.datasets.detection import Aligning, aligned_face, uncropped
from facelib.datasets.faces import FaceSet, gather
from facelib.datasets.listings import Listing, csv_listing, person_folders
from facelib.datasets.pairs import read_bin
from facelib.errors import InputError, nearest


def load(
    source: str | Path, *, size: tuple[int, int] | None = None, grey: bool = False, align: bool = False
) -> FaceSet:
    """Read a dataset into memory.

    Args:
        source: a name from the catalogue; a folder of person folders, or a zip of one; a CSV of paths, labels
            and ages; or a ``.mat`` or ``.npz`` file, as ``faces.mat@28x23`` if its images are flat.
        size: (rows, columns) to resample every image to. By default, the most common size.
        grey: turn colour into grey.
        align: first find each image's main face with MTCNN, and put it on the five-point template, at 112×112.
            Images with no face are left out, and the notes name them. A set that comes aligned stays as it is.
    """
    found = _open(source)
    if isinstance(found, Listing) and align:
        found, align = (found, False) if found.aligned else (uncropped(found), True)
    images = map(aligned_face, found.images) if align else found.images
    with tqdm(images, "Aligning" if align else "Reading", len(found.labels), unit="image", delay=2) as shown:
        faces = gather(found, shown, size=size, grey=grey)
    entry = CATALOGUE.get(_key(source))
    path = Path(source).expanduser().resolve()
    name = entry.name if entry else _plain_name(source)
    # A set's terms follow it when it is named by its path.
    restricted = [e for e in CATALOGUE.values() if not e.showable]
    inside = any(path.is_relative_to(e.home.resolve()) or e.name in path.name.lower() for e in restricted)
    return replace(faces, name=name, showable=entry.showable if entry else not inside)


def listing(source: str | Path, *, align: bool = False) -> Listing:
    """List a dataset's image files without reading them, for sets too large for memory.

    With ``align`` its reader aligns each face. Where there is none, it warns and takes the central square.
    """
    found = _open(source)
    if not isinstance(found, Listing):
        raise InputError(f"{source} holds arrays, not image files. Read it with load().")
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
