"""Unpacking zip and tar files, within limits."""

import tarfile
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from facelib.errors import InputError

MAX_BYTES = 64 * 2**30
MAX_MEMBERS = 2_000_000


def unpack(archive: Path, folder: Path, source: str | Path) -> None:
    """Extract a zip or tar file into a folder. Errors call the archive ``source``."""
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                _check([(member.filename, member.file_size) for member in zipped.infolist()])
                zipped.extractall(folder)
        elif tarfile.is_tarfile(archive):
            with tarfile.open(archive) as tarred:
                _check([(member.name, member.size) for member in tarred])
                tarred.extractall(folder, filter="data")
        else:
            with archive.open("rb") as stream:
                page = stream.read(512).lstrip().startswith(b"<")
            raise ValueError("it is a web page, not an archive" if page else "it is not a whole zip or tar file")
    except (
        OSError,
        EOFError,
        ValueError,
        RuntimeError,
        zipfile.BadZipFile,
        tarfile.TarError,
        zlib.error,
    ) as error:
        raise InputError(f"Cannot unpack {source}: {error}.") from None


def _check(members: list[tuple[str, int]]) -> None:
    for name, _ in members:
        path = PureWindowsPath(name)  # knows both separators
        if path.anchor or ".." in path.parts:
            raise ValueError(f"its member {name} lies outside its folder")
    if len(members) > MAX_MEMBERS or sum(size for _, size in members) > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_MEMBERS:,} files or {MAX_BYTES // 2**30} GiB")
