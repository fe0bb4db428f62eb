"""Faces on disk: which file shows whom, from a folder of person folders or from a CSV."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from facelib.datasets.images import children, image_files, is_image, read_image
from facelib.errors import InputError


@dataclass(frozen=True, eq=False)
class Listing:
    """Image files with their labels and ages. No pixel is read until ``reader`` is called on a path."""

    paths: Sequence[Path] = field(repr=False)
    labels: np.ndarray = field(repr=False)
    ages: np.ndarray | None = field(default=None, repr=False)
    reader: Callable[[Path], np.ndarray] = field(default=read_image, repr=False)
    cropped: bool = False  #: whether ``reader`` gives only a part of the stored image
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> "Listing":
        paths = [self.paths[i] for i in np.arange(len(self))[rows]]
        ages = None if self.ages is None else self.ages[rows]
        return replace(self, paths=paths, labels=self.labels[rows], ages=ages)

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
    """List a CSV with those columns; age is optional. Paths are relative to the CSV's folder."""
    paths, labels, ages = [], [], []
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
    if not paths:
        raise InputError(f"Cannot load {file}: it lists no images.")
    return Listing(paths, np.array(labels), None if np.isnan(ages).all() else np.array(ages))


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
