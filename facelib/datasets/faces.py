"""Faces in memory."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from facelib.datasets.images import resize, to_grey
from facelib.errors import InputError

MAX_BYTES = 8 * 2**30


@dataclass(frozen=True, eq=False)
class FaceSet:
    """Images of one size, and who is in each.

    Attributes:
        images: uint8, (n, h, w) or (n, h, w, 3).
        labels: each image's person, as text.
        ages: years, NaN where unknown; None if the set has no ages.
        groups: a number for each photograph, shared by its identical copies.
        name: the catalogue's name, or the file's or folder's.
        notes: what the user should know about how the set was read.
        showable: whether the set's terms allow its faces to be drawn.
    """

    images: np.ndarray = field(repr=False)
    labels: np.ndarray = field(repr=False)
    ages: np.ndarray | None = field(repr=False)
    groups: np.ndarray = field(repr=False)
    name: str = "faces"
    notes: tuple[str, ...] = ()
    showable: bool = True

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> "FaceSet":
        ages = None if self.ages is None else self.ages[rows]
        return replace(self, images=self.images[rows], labels=self.labels[rows], ages=ages, groups=self.groups[rows])

    @property
    def vectors(self) -> np.ndarray:
        """One row an image, with values from 0 to 1: the ``X`` that the classical estimators take."""
        return self.images.reshape(len(self), -1) / 255

    @cached_property
    def fingerprint(self) -> str:
        """SHA-256 of everything that a result can depend on."""
        digest = hashlib.sha256(np.ascontiguousarray(self.images).data)
        ages = None if self.ages is None else self.ages.tolist()
        digest.update(repr((self.images.shape, self.labels.tolist(), self.groups.tolist(), ages)).encode())
        return digest.hexdigest()

    @property
    def disputed(self) -> np.ndarray:
        """True for each image whose photograph is filed under more than one person."""
        owners = Counter(group for group, _ in set(zip(self.groups.tolist(), self.labels.tolist(), strict=True)))
        return np.array([owners[group] > 1 for group in self.groups.tolist()])


def gather(
    images: Iterable[np.ndarray],
    labels: np.ndarray,
    ages: np.ndarray | None = None,
    *,
    size: tuple[int, int] | None = None,
    grey: bool = False,
) -> FaceSet:
    """Stack images into a set. Odd sizes take the most common size, and grey joins colour as RGB."""
    kept, groups, total = [], [], 0
    photographs: dict[tuple[tuple[int, ...], bytes], int] = {}
    sizes: Counter[tuple[int, int]] = Counter()
    for pixels in images:
        content = pixels.shape, hashlib.sha256(np.ascontiguousarray(pixels).data).digest()
        groups.append(photographs.setdefault(content, len(photographs)))
        sizes[pixels.shape[0], pixels.shape[1]] += 1
        pixels = to_grey(pixels) if grey else pixels
        kept.append(resize(pixels, size) if size else pixels)
        total += kept[-1].nbytes
        if len(kept) >= min(10, len(labels)) and total / len(kept) * len(labels) > MAX_BYTES:
            raise InputError(
                f"These {len(labels):,} images need more than the limit of {MAX_BYTES / 2**30:g} GiB of memory. "
                "Load them smaller, with size=(rows, columns)."
            )

    notes = []
    size = size or sizes.most_common(1)[0][0]
    if len(sizes) > 1:
        notes.append(f"The images have {len(sizes)} different sizes; all were resampled to {size[0]}×{size[1]}.")
    n_grey = sum(pixels.ndim == 2 for pixels in kept)
    if 0 < n_grey < len(kept):
        notes.append(f"{n_grey} grey images stand among colour ones, and were given three equal channels.")
        kept = [np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels for pixels in kept]
    faces = FaceSet(np.stack([resize(pixels, size) for pixels in kept]), labels, ages, np.array(groups))
    return replace(faces, notes=(*notes, *_split_notes(faces)))


def _split_notes(faces: FaceSet) -> Iterable[str]:
    if repeats := len(faces) - len(set(faces.groups.tolist())):
        yield f"{repeats} of the {len(faces)} images repeat another; a split keeps the copies on one side."
    disputed = faces.disputed
    if disputed.any():
        people = some(np.unique(faces.labels[disputed]).tolist())
        yield f"The same photograph is filed under different people ({people}); a split leaves it out."
    usable = set(zip(faces.labels[~disputed].tolist(), faces.groups[~disputed].tolist(), strict=True))
    counts = Counter(label for label, _ in usable)
    if alone := [label for label in np.unique(faces.labels).tolist() if counts[label] < 2]:
        yield f"A train and test split leaves out the people with only one photograph: {some(alone)}."


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and a count of the rest."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
