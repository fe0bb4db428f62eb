"""Aligning every photograph in a folder into a new folder."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from PIL import Image

from facelib.datasets.align import SIZE, Face, align, main_face
from facelib.datasets.images import FORMATS, image_files, read_image
from facelib.errors import InputError
from facelib.files import atomic, write
from facelib.progress import progress

Detector = Callable[[np.ndarray], Sequence[Face]]
LOSSY = ("JPEG", "WEBP")
#: A heading, then a line of JSON for each image that is done.
JOURNAL, FORMAT = ".aligning.jsonl", 1


class Outcome(NamedTuple):
    """What became of one file: how many faces it has, the one that was aligned, or why it cannot be read."""

    file: Path  #: relative to either folder
    faces: int = 0
    face: Face | None = None
    error: str = ""


def align_folder(
    folder: Path, out: Path, detect: Detector, size: int = SIZE, n_jobs: int = 1, detector: object = None
) -> list[Outcome]:
    """Write each image's main face to the same relative path under ``out``, and say what became of each.

    ``out`` must be outside ``folder``, and be empty or hold the ``JOURNAL`` of a stopped run, which then resumes.
    That run must have had the same folder, size and ``detector``, which is any JSON that describes ``detect``.
    Remove the journal once the outcomes are safe.
    """
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    if out.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{out} is within {folder}. Name a new folder outside it, to keep the originals apart.")
    heading = {"format": FORMAT, "folder": str(folder.resolve()), "size": size, "detector": detector}
    lines = _journal(out, heading)
    if not (stamps := {path.relative_to(folder): _stamp(path) for path in image_files(folder)}):
        raise InputError(f"{folder} holds no images.")

    outcomes = {}
    for file, stamp, faces, face in map(json.loads, lines):
        if stamps.get(file := Path(file)) == stamp and (face is None or (out / file).exists()):
            outcomes[file] = Outcome(file, faces, face and Face(np.array(face[0]), np.array(face[1]), face[2]))
    write(out / JOURNAL, "".join(f"{line}\n" for line in [json.dumps(heading), *lines]))
    calls = [delayed(_align_file)(file, folder, out, detect, size) for file in stamps if file not in outcomes]
    fresh = Parallel(n_jobs, return_as="generator")(calls)
    with (out / JOURNAL).open("a", buffering=1) as journal:
        for outcome in progress("Aligning", len(stamps), "image", fresh, initial=len(outcomes), delay=0):
            outcomes[outcome.file] = outcome
            if not outcome.error:
                entry = outcome.file.as_posix(), stamps[outcome.file], outcome.faces, outcome.face
                journal.write(json.dumps(entry, default=np.ndarray.tolist) + "\n")
    return [outcomes[file] for file in stamps]


def _journal(out: Path, heading: dict[str, object]) -> list[str]:
    """The entries of a stopped run, less the last if it was cut short."""
    if not (out / JOURNAL).is_file():
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(f"{out} is not an empty folder, and nothing is overwritten. Name a new folder.")
        return []
    lines = (out / JOURNAL).read_text().split("\n")[:-1]
    if lines[:1] != [json.dumps(heading)]:
        raise InputError(
            f"{out} holds a stopped run of other photographs or options. Repeat those, or name a new folder."
        )
    return lines[1:]


def _stamp(path: Path) -> list[int]:
    stat = path.stat() if path.exists() else path.lstat()
    return [stat.st_size, stat.st_mtime_ns]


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
