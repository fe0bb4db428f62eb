"""Aligning a photograph whose landmarks are not known, by finding its face first."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from facelib.datasets.align import SIZE, Face, align, main_face
from facelib.datasets.images import framed, read_image, resize
from facelib.datasets.listings import Listing


class NoFaceWarning(UserWarning):
    """No face was found in a photograph that a protocol needs, so its central square stands in."""


def aligned_face(pixels: np.ndarray, size: int = SIZE, min_face: int = 20) -> np.ndarray | None:
    """The main face that MTCNN finds, on the template; None if it finds none."""
    faces = _detector(min_face)(pixels)
    return align(pixels, main_face(faces, pixels.shape).points, size) if faces else None


@dataclass(frozen=True)
class Aligning:
    """A reader that aligns what another reads. Where there is no face, it warns and takes the central square."""

    read: Callable[[Path], np.ndarray] = read_image
    size: int = SIZE
    min_face: int = 20
    ready: tuple[int, int] | None = None  #: an image of this shape is taken to be aligned already

    def __call__(self, path: Path) -> np.ndarray:
        pixels, square = self.read(path), (self.size, self.size)
        if pixels.shape[:2] == self.ready:
            return resize(pixels, square)
        if (face := aligned_face(pixels, self.size, self.min_face)) is not None:
            return face
        warnings.warn(f"No face was found in {path.name}, so its central square is used.", NoFaceWarning, stacklevel=2)
        return framed(pixels, square)


def uncropped(files: Listing) -> Listing:
    """The whole photographs, in which to look for faces."""
    return replace(files, reader=read_image, cropped=False) if files.cropped else files


@cache
def _detector(min_face: int) -> Callable[[np.ndarray], list[Face]]:
    from facelib.deep.mtcnn import MTCNN

    return MTCNN(min_size=min_face)
