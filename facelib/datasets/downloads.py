"""Fetching a dataset, and checking a copy against the catalogue."""

import hashlib
import tempfile
from pathlib import Path

import pooch

from facelib.datasets.archives import unpack
from facelib.datasets.catalogue import Entry
from facelib.datasets.images import read_image
from facelib.datasets.listings import Listing
from facelib.errors import InputError


def verify(entry: Entry, folder: Path | None = None) -> str:
    """Read every image of a copy, compare it with the catalogue, and say what was checked."""
    found = entry.open(folder)
    digest, count = hashlib.sha256(), 0
    for count, pixels in enumerate(found.images, 1):
        if entry.pixels and isinstance(found, Listing) and found.cropped:
            pixels = read_image(found.paths[count - 1])
        digest.update(pixels.tobytes())
    people = len(set(found.labels.tolist()))
    for what, got, expected in (("images", count, entry.images), ("people", people, entry.people)):
        if expected not in (None, got):
            raise InputError(f"This copy of {entry.title} has {got:,} {what}, not {expected:,}.")
    if entry.pixels not in (None, digest.hexdigest()):
        raise InputError(f"This copy of {entry.title} does not match the checksum of its pixels.")
    checksum = "the pixels match their checksum" if entry.pixels else "the set has no pixel checksum"
    return f"read {count:,} images of {people:,} people; {checksum}"


def fetch(entry: Entry, url: str | None = None) -> str:
    """Download, unpack and verify a set out of sight, and only then move it into place."""
    url = url or entry.url
    if url is None:
        raise InputError(f"{entry.title} cannot be downloaded by a program. {entry.advice}")
    if entry.folder == entry.home:
        raise InputError(f"{entry.home} is already there. Check it with `facelib data verify`, or remove it first.")
    entry.home.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".fetch-", dir=entry.home.parent) as scratch:
        (staged := Path(scratch, entry.name)).mkdir()
        name = (entry.url or url).rsplit("/", 1)[-1]
        pooch.get_logger().setLevel("WARNING")
        try:
            file = Path(pooch.retrieve(url, entry.checksum, name, scratch, progressbar=True))
        except (OSError, ValueError) as error:
            cause = "it does not match its checksum" if "hash of downloaded" in str(error) else error
            raise InputError(
                f"Cannot fetch {url}: {cause}. Try another address with --url, or put the files in {entry.home}."
            ) from None
        if file.suffix == ".mat":
            file.rename(staged / name)
        else:
            unpack(file, staged, url)
        report = verify(entry, staged)
        if entry.home.is_dir():
            entry.home.rmdir()  # it is empty
        staged.rename(entry.home)
    return report
