"""Faces in memory."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from facelib.datasets.arrays import Arrays
from facelib.datasets.images import resize, to_grey
from facelib.datasets.listings import Listing, columns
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
        sides: "train" or "test" for each image, if the set brings its own split; or None.
        sittings: each image's sitting, as text, or None. A split never divides a sitting.
    """

    images: np.ndarray = field(repr=False)
    labels: np.ndarray = field(repr=False)
    ages: np.ndarray | None = field(repr=False)
    groups: np.ndarray = field(repr=False)
    name: str = "faces"
    notes: tuple[str, ...] = ()
    showable: bool = True
    sides: np.ndarray | None = field(default=None, repr=False)
    sittings: np.ndarray | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> "FaceSet":
        return replace(self, images=self.images[rows], groups=self.groups[rows], **columns(self, rows))

    @property
    def fixed(self) -> bool:
        """Whether the set brings its own split. Either side of it, taken alone, does not."""
        return self.sides is not None and len(set(self.sides.tolist())) > 1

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
        for name, column in ("sides", self.sides), ("sittings", self.sittings):
            if column is not None:
                digest.update(repr((name, column.tolist())).encode())
        return digest.hexdigest()

    @property
    def disputed(self) -> np.ndarray:
        """True for each image whose photograph is filed under more than one person."""
        owners = Counter(group for group, _ in set(zip(self.groups.tolist(), self.labels.tolist(), strict=True)))
        return np.array([owners[group] > 1 for group in self.groups.tolist()])


def gather(
    found: Listing | Arrays,
    images: Iterable[np.ndarray | None],
    *,
    size: tuple[int, int] | None = None,
    grey: bool = False,
) -> FaceSet:
    """Stack images into a set. Odd sizes take the most common size, and grey joins colour as RGB.

    ``images`` has an entry for each row of ``found``, which is None for one in which no face was found.
    """
    kept, groups, faceless, total, n = [], [], [], 0, len(found.labels)
    photographs: dict[tuple[tuple[int, ...], bytes], int] = {}
    sizes: Counter[tuple[int, int]] = Counter()
    for row, pixels in enumerate(images):
        if pixels is None:
            faceless.append(row)
            continue
        content = pixels.shape, hashlib.sha256(np.ascontiguousarray(pixels).data).digest()
        groups.append(photographs.setdefault(content, len(photographs)))
        sizes[pixels.shape[0], pixels.shape[1]] += 1
        pixels = to_grey(pixels) if grey else pixels
        kept.append(resize(pixels, size) if size else pixels)
        total += kept[-1].nbytes
        if len(kept) >= min(10, n) and total / len(kept) * n > MAX_BYTES:
            raise InputError(
                f"These {n:,} images need more than the limit of {MAX_BYTES / 2**30:g} GiB of memory. "
                "Load them smaller, with size=(rows, columns)."
            )

    notes = list(found.notes)
    if faceless:
        names = some([found.called(row) for row in faceless])
        if not kept:
            raise InputError(f"No face was found in any image ({names}). If they are crops, load them unaligned.")
        notes.append(f"No face was found in {len(faceless):,} of the {n:,} images, which were left out: {names}.")
    size = size or sizes.most_common(1)[0][0]
    if len(sizes) > 1:
        notes.append(f"The images have {len(sizes)} different sizes; all were resampled to {size[0]}×{size[1]}.")
    n_grey = sum(pixels.ndim == 2 for pixels in kept)
    if 0 < n_grey < len(kept):
        notes.append(f"{n_grey} grey images stand among colour ones, and were given three equal channels.")
        kept = [np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels for pixels in kept]
    stack = np.stack([resize(pixels, size) for pixels in kept])
    faces = FaceSet(stack, groups=np.array(groups), **columns(found, np.delete(np.arange(n), faceless)))
    return replace(faces, notes=(*notes, *(_own_split_notes if faces.fixed else _split_notes)(faces)))


def _own_split_notes(faces: FaceSet) -> Iterable[str]:
    train = np.asarray(faces.sides) == "train"
    test = ~train
    yield (
        f"The set brings its own split: {train.sum():,} images train and {test.sum():,} test, in every repeat. "
        "Repeats differ only in the methods' own randomness."
    )
    if strangers := np.setdiff1d(faces.labels[test], faces.labels[train]).tolist():
        yield f"These people have no training image, so a classifier is not tested on them: {some(strangers)}."
    if leaked := np.isin(faces.groups[test], faces.groups[train]).sum():
        yield f"{leaked:,} test images repeat a training image, which flatters every method. The split is kept."
    if (disputed := faces.disputed).any():
        people = some(np.unique(faces.labels[disputed]).tolist())
        yield f"The same photograph is filed under different people ({people}). The split is kept."


def _split_notes(faces: FaceSet) -> Iterable[str]:
    if repeats := len(faces) - len(set(faces.groups.tolist())):
        yield f"{repeats} of the {len(faces)} images repeat another; a split keeps the copies on one side."
    disputed = faces.disputed
    if disputed.any():
        people = some(np.unique(faces.labels[disputed]).tolist())
        yield f"The same photograph is filed under different people ({people}); a split leaves it out."
    unit, units = ("photograph", faces.groups) if faces.sittings is None else ("sitting", faces.sittings)
    if faces.sittings is not None:
        yield f"The images come from {len(set(units.tolist())):,} sittings; a split keeps each on one side."
    usable = set(zip(faces.labels[~disputed].tolist(), units[~disputed].tolist(), strict=True))
    counts = Counter(label for label, _ in usable)
    if alone := [label for label in np.unique(faces.labels).tolist() if counts[label] < 2]:
        yield f"A train and test split leaves out the people with only one {unit}: {some(alone)}."


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and a count of the rest."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
