"""Faces on disk: which file shows whom, from a folder of person folders or from a CSV."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from facelib.datasets.images import children, image_files, is_image, read_image
from facelib.errors import InputError

#: What a ``split`` column may say. Settings are chosen within the training side, so validation images join it.
SIDES = dict.fromkeys(("train", "training", "gallery", "val", "valid", "validation", "dev"), "train")
SIDES |= dict.fromkeys(("test", "testing", "probe", "query"), "test")


def columns(faces: Any, rows: np.ndarray | slice | list[int] = slice(None)) -> dict[str, Any]:
    """Those rows of everything that a set says about each of its images."""
    whole = {name: getattr(faces, name) for name in ("labels", "ages", "sides", "sittings")}
    return {name: None if column is None else column[rows] for name, column in whole.items()}


@dataclass(frozen=True, eq=False)
class Listing:
    """Image files with their labels and ages. No pixel is read until ``reader`` is called on a path."""

    paths: Sequence[Path] = field(repr=False)
    labels: np.ndarray = field(repr=False)
    ages: np.ndarray | None = field(default=None, repr=False)
    reader: Callable[[Path], np.ndarray] = field(default=read_image, repr=False)
    cropped: bool = False  #: whether ``reader`` gives only a part of the stored image
    notes: tuple[str, ...] = ()
    sides: np.ndarray | None = field(default=None, repr=False)  #: as in ``FaceSet``
    sittings: np.ndarray | None = field(default=None, repr=False)  #: as in ``FaceSet``
    aligned: bool = False  #: whether ``reader`` gives faces on the five-point template

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> "Listing":
        return replace(self, paths=[self.paths[i] for i in np.arange(len(self))[rows]], **columns(self, rows))

    def called(self, row: int) -> str:
        """An image's name in a message."""
        return "/".join(self.paths[row].parts[-2:])

    @property
    def images(self) -> Iterator[np.ndarray]:
        """Each image in turn."""
        return map(self.reader, self.paths)


def person_folders(folder: Path) -> Listing:
    """List ``folder/person/image``. A lone folder that only wraps the person folders is stepped into."""
    entries = children(folder)
    people = {path: files for path in entries if path.is_dir() and (files := image_files(path))}
    if len(people) == 1:
        ((only, files),) = people.items()
        if any(file.parent != only for file in files):
            return person_folders(only)
    loose = [path for path in entries if path.is_file() and is_image(path)]
    if not people:
        cause = "its images are not in person folders" if loose else "it holds no images"
        raise InputError(f"Cannot load {folder}: {cause}. Give each person a folder: {folder / 'NAME' / '1.jpg'}.")
    for path, files in people.items():
        if len(inner := {file.relative_to(path).parts[0] for file in files if file.parent != path}) > 1:
            raise InputError(
                f"Cannot load {folder}: {path.name} holds {len(inner)} folders of images, which may be people or "
                "sittings. Name the folder that holds the person folders, or list the images in a CSV."
            )
    notes = (f"{len(loose)} images outside the person folders were skipped.",) if loose else ()
    labels = np.array([path.name for path, files in people.items() for _ in files])
    return Listing([file for files in people.values() for file in files], labels, notes=notes)


def read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"Cannot read {file}: it is not UTF-8 text. Save it as 'CSV UTF-8'.") from None


def csv_rows(file: Path, required: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each filled row below the header, by lower-case column name, with its line number.

    The header is the first line that names every required column; it also settles the separator.
    """
    lines = io.StringIO(read_text(file))
    for start, line in enumerate(lines, 1):
        for separator in ",;\t|":
            header = [
                name.strip().lower() for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            ]
            if not set(required) <= set(header):
                continue
            if twice := [name for name in header if name and header.count(name) > 1]:
                raise InputError(f"{file}, line {start}: the column '{twice[0]}' is named twice.")
            rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            for row in rows:
                cells, number = [cell.strip() for cell in row], start + rows.line_num
                if any(cells[len(header) :]):
                    raise InputError(
                        f"{file}, line {number}: more values than columns. Quote any with a '{separator}'."
                    )
                if any(cells):
                    yield number, dict(zip(header, cells + [""] * len(header), strict=False))
            return
    raise InputError(f"Cannot read {file}: no line names the columns {' and '.join(required)}.")


def csv_listing(file: Path, path: str = "path", label: str = "label", age: str = "age") -> Listing:
    """List a CSV with those columns; age, split and group are optional. Paths are relative to the CSV's folder."""
    paths, labels, ages, splits, groups, lines = [], [], [], [], [], []
    for number, row in csv_rows(file, (path, label)):
        where = f"{file}, line {number}"
        for column in (path, label):
            if not row[column]:
                raise InputError(f"{where}: the {column} is empty.")
        paths.append(file.parent / row[path].replace("\\", "/"))
        if not paths[-1].is_file():
            raise InputError(f"{where}: there is no file {row[path]}. Paths are relative to the CSV's folder.")
        labels.append(row[label])
        ages.append(parse_age(row.get(age, ""), where))
        splits.append(row.get("split", ""))
        groups.append(row.get("group", ""))
        lines.append(number)
    if not paths:
        raise InputError(f"Cannot load {file}: it lists no images.")
    own = own_split(splits, groups, lambda row: f"{file}, line {lines[row]}")
    return Listing(paths, np.array(labels), None if np.isnan(ages).all() else np.array(ages), **own)


def own_split(splits: Sequence[str], groups: Sequence[str], where: Callable[[int], str]) -> dict[str, Any]:
    """A set's ``sides``, ``sittings`` and ``notes``, from its split and group columns. An empty column is none."""
    sides = [SIDES.get(text.lower(), "") for text in splits] if any(splits) else []
    if "" in sides:
        raise InputError(f"{where(sides.index(''))}: the split is '{splits[sides.index('')]}', not train or test.")
    if any(groups) and "" in groups:
        raise InputError(f"{where(groups.index(''))}: the group is empty. Name every image's sitting, or none's.")
    side_of: dict[str, str] = {}
    for row, (group, side) in enumerate(zip(groups, sides, strict=False)):
        if group and side_of.setdefault(group, side) != side:
            raise InputError(f"{where(row)}: the group '{group}' is on both sides of the split. Drop either column.")
    notes = []
    if held := sum(text.lower().startswith(("val", "dev")) for text in splits):
        notes.append(f"{held:,} validation images count as training images, among which settings are chosen.")
    if len(set(sides)) == 1:
        notes.append(f"The split column says only '{sides[0]}', so splits are drawn as if it were not there.")
    return {
        "sides": np.array(sides) if sides else None,
        "sittings": np.array(groups) if any(groups) else None,
        "notes": tuple(notes),
    }


def parse_age(text: str, where: str) -> float:
    """Years, with a decimal point or comma; NaN if the age is left out."""
    if text.lower() in ("", "na", "n/a", "#n/a", "nan", "null"):
        return np.nan
    try:
        years = float(text.replace(",", "."))
    except ValueError:
        years = np.nan
    if not 0 <= years <= 130:
        raise InputError(f"{where}: the age '{text}' is not a number from 0 to 130. Leave it empty if unknown.")
    return years
