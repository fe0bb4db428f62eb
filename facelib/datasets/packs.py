"""Faces decoded once into a file that is mapped into memory, for sets of any size."""

import hashlib
import json
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from filelock import FileLock
from joblib import cpu_count

from facelib.datasets.detection import Aligning
from facelib.datasets.faces import FaceSet
from facelib.datasets.images import framed
from facelib.datasets.listings import Listing, columns
from facelib.files import atomic, write
from facelib.progress import progress

VERSION = 1


def pack(files: Listing, size: tuple[int, int], folder: Path, name: str = "faces") -> FaceSet:
    """The listing's faces, each ``framed``, with pixels that stay on disk until they are used.

    The pack is a ``.npy`` file in ``folder``, and is reused until an image file or the code that reads it
    changes. Indexing the result copies pixels into memory, so select from the listing instead.
    The reader's warnings become notes.
    """
    file = folder / f"{_key(files, size)}.npy"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            with atomic(file) as scratch, warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                _write(files, size, scratch, name)
                said = sorted({str(warning.message) for warning in caught if issubclass(warning.category, UserWarning)})
                write(file.with_suffix(".json"), json.dumps(said))
    said = json.loads(file.with_suffix(".json").read_bytes())
    more = [f"{len(said) - 3:,} more such notes are in {file.with_suffix('.json')}."] if len(said) > 3 else []
    notes = (*files.notes, *said[:3], *more)
    images = np.load(file, mmap_mode="r")
    seen: dict[bytes, int] = {}
    groups = np.array([seen.setdefault(digest, len(seen)) for digest in digests(images)])
    return FaceSet(images, groups=groups, name=name, notes=notes, showable=False, **columns(files))


def digests(images: np.ndarray) -> Iterator[bytes]:
    """A hash of each image's pixels."""
    return (hashlib.sha256(image).digest() for image in np.asarray(images))


def _write(files: Listing, size: tuple[int, int], file: Path, name: str) -> None:
    def read(paths: Sequence[Path]) -> bytes:
        return b"".join(framed(files.reader(path), size).tobytes() for path in paths)

    header = {"descr": "|u1", "fortran_order": False, "shape": (len(files), *size, 3)}
    chunks, workers = [files.paths[start : start + 64] for start in range(0, len(files), 64)], min(cpu_count(), 16)
    bar = progress(f"Reading {name}", len(files), "image")
    with file.open("wb") as out, ThreadPoolExecutor(workers) as pool, bar:
        np.lib.format.write_array_header_1_0(out, header)
        for start in range(0, len(chunks), workers):  # a round at a time, so that a slow disk cannot fill the memory
            batch = chunks[start : start + workers]
            out.writelines(pool.map(read, batch))
            bar.update(sum(map(len, batch)))


def _described(reader: object) -> object:
    if isinstance(reader, Aligning):
        return vars(reader) | {"read": _described(reader.read)}
    return getattr(reader, "__qualname__", type(reader).__name__)


def _key(files: Listing, size: tuple[int, int]) -> str:
    digest = hashlib.sha256(repr((VERSION, tuple(size), _described(files.reader))).encode())
    for module in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(module.read_bytes())
    for path in files.paths:
        stat = path.stat() if path.exists() else None  # an image inside another file is named by its hash
        digest.update(repr((str(path.absolute()), stat and (stat.st_size, stat.st_mtime_ns))).encode())
    return digest.hexdigest()[:20]
