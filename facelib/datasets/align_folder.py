"""Aligning every photograph in a folder into a new folder."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from PIL import Image
from tqdm import tqdm

from facelib.datasets.align import SIZE, Face, align, main_face
from facelib.datasets.images import FORMATS, image_files, read_image
from facelib.errors import InputError
from facelib.files import atomic

Detector = Callable[[np.ndarray], Sequence[Face]]
LOSSY = ("JPEG", "WEBP")


class Outcome(NamedTuple):
    """What became of one file: how many faces it has, the one that was aligned, or why it cannot be read."""

    file: Path  #: relative to either folder
    faces: int = 0
    face: Face | None = None
    error: str = ""


def align_folder(folder: Path, out: Path, detect: Detector, size: int = SIZE, n_jobs: int = 1) -> Iterator[Outcome]:
    """Write each image's main face to the same relative path under ``out``, as the outcomes are drawn.

    ``out`` must be new or empty, and outside ``folder``, so that no file is ever replaced.
    """
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    if out.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{out} is within {folder}. Name a new folder outside it, to keep the originals apart.")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not an empty folder, and nothing is overwritten. Name a new folder.")
    if not (files := [path.relative_to(folder) for path in image_files(folder)]):
        raise InputError(f"{folder} holds no images.")
    outcomes = Parallel(n_jobs, return_as="generator")(
        delayed(_align_file)(file, folder, out, detect, size) for file in files
    )
    return iter(tqdm(outcomes, "Aligning", len(files), unit="image"))


def _align_file(file: Path, folder: Path, out: Path, detect: Detector, size: int) -> Outcome:
    try:
        pixels = read_image(folder / file)
    except InputError as error:
        return Outcome(file, error=str(error))
    if not (faces := detect(pixels)):
        return Outcome(file)
    face = main_face(faces, pixels.shape)
    crop = Image.fromarray(align(pixels, face.points, size))
    named = Image.registered_extensions().get(file.suffix.lower())
    with atomic(out / file) as scratch:
        crop.save(scratch, named if named in FORMATS else "PNG", **({"quality": 95} if named in LOSSY else {}))
    return Outcome(file, len(faces), face)
