"""The limits on size. Each is far above real use, and is checked before the work that it guards."""

from pathlib import Path

from facelib.errors import InputError

GIB = 2**30
PIXELS = 80_000_000  #: in one image
FILES = 5_000_000  #: in a folder or an archive, and lines in a list
LIST_BYTES = GIB // 2  #: of a CSV or another list
MEMORY_BYTES = 8 * GIB  #: of a set in memory, and of the arrays in one file
ARCHIVE_BYTES = 64 * GIB  #: of an archive's contents
#: Contents over ``SMALL_BYTES`` may be this many times their archive's size. Faces shrink far less.
EXPANSION, SMALL_BYTES = 100, GIB


def check_bytes(file: Path, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"Cannot read {file}: it holds {size / GIB:.3g} GiB, over the limit of {limit / GIB:g} GiB.")


def check_files(source: Path, count: int) -> None:
    if count > FILES:
        raise InputError(f"Cannot read {source}: it is over the limit of {FILES:,} files or lines.")
