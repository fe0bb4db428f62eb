"""Finding image files, and turning each into upright 8-bit pixels."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from facelib.datasets import limits
from facelib.errors import InputError

FORMATS = ("JPEG", "PNG", "PPM", "GIF", "BMP", "TIFF", "WEBP")
# A file with one of these endings is a picture, so failing to read it is an error. That includes phones' HEIC.
SUFFIXES = re.compile(r"\.(jpe?g|jfif|png|p[bgpn]m|gif|bmp|tiff?|webp|hei[cf]|avif)", re.IGNORECASE)


def image_files(folder: Path) -> list[Path]:
    """Every image below a folder, in natural order. A file with an unknown ending is judged by its content.

    Hidden files and what archivers leave behind are passed over. Links are followed, unless they lead back up.
    """
    seen = count(1)

    def walk(here: Path, above: frozenset[tuple[int, int]]) -> Iterator[Path]:
        if (identity := ((stat := here.stat()).st_dev, stat.st_ino)) in above:
            return
        entries = []
        with os.scandir(here) as listed:
            for entry in listed:
                limits.check_files(folder, next(seen))
                if not entry.name.startswith(".") and entry.name != "__MACOSX":
                    entries.append(entry)
        for entry in sorted(entries, key=_natural):
            path = here / entry.name
            if entry.is_dir():
                yield from walk(path, above | {identity})
            elif SUFFIXES.fullmatch(path.suffix) or (entry.is_file() and _is_image(path)):
                yield path

    return list(walk(folder, frozenset()))


def _natural(entry: os.DirEntry[str]) -> tuple[list[str | int], str]:
    """A sort key that puts s2 before s10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", entry.name))], entry.name


def _is_image(path: Path) -> bool:
    try:
        with Image.open(path, formats=FORMATS):
            return True
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError):
        return False


def read_image(file: str | Path | BinaryIO) -> np.ndarray:
    """Upright uint8 pixels: (h, w) if the picture is grey, however it was stored, or else (h, w, 3).

    Transparent parts go on white, and 16-bit values are scaled to 8 bits.
    """
    with _opened(file) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):
            return ((np.asarray(image, np.int64).clip(0, 65535) + 128) // 257).astype(np.uint8)
        if image.mode == "F":
            raise ValueError("its pixels are floating-point numbers of unknown range; save it with 8 or 16 bits")
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        pixels = np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
    return pixels[..., 0].copy() if pixels.ndim == 3 and _is_grey(pixels) else pixels


def checked_images(X: Any) -> Any:
    """Refuse all but an array or a list of images as ``read_image`` gives them."""
    if not isinstance(X, np.ndarray | list | tuple) or not len(X):
        raise InputError("Give an array or a list of one or more images, such as a FaceSet's `images`.")
    for image in X[:1] if isinstance(X, np.ndarray) else X:
        if not isinstance(image, np.ndarray) or image.dtype != np.uint8:
            kind = getattr(image, "dtype", type(image).__name__)
            raise InputError(f"Images must be uint8 arrays, from 0 to 255, not {kind}.")
        if image.ndim not in (2, 3) or image.shape[2:] not in ((), (3,)) or min(image.shape[:2]) <= 4:
            raise InputError(
                f"Each image must have shape (h, w) or (h, w, 3), not {image.shape}. Put a lone image in a list."
            )
    return X


def resize(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resample to (rows, columns), bicubically and without aliasing."""
    if pixels.shape[:2] == tuple(size):
        return pixels
    return np.asarray(Image.fromarray(pixels).resize((size[1], size[0]), Image.Resampling.BICUBIC))


def shrunk(shape: tuple[int, ...], max_side: int | None) -> tuple[int, int]:
    """(rows, columns) in the same proportions, with neither over ``max_side``."""
    scale = min(1, max_side / max(shape[:2])) if max_side else 1
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def framed(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The largest central part that has the proportions of (rows, columns), resampled to them, as RGB."""
    if pixels.shape == (*size, 3):
        return pixels
    return np.asarray(ImageOps.fit(Image.fromarray(pixels), size[::-1]).convert("RGB"))


def to_grey(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.ndim == 2 else np.asarray(Image.fromarray(pixels).convert("L"))


def _is_grey(rgb: np.ndarray) -> bool:
    # One row settles it for nearly every colour photograph.
    return all((part[..., :1] == part[..., 1:]).all() for part in (rgb[len(rgb) // 2], rgb))


@contextmanager
def _opened(file: str | Path | BinaryIO) -> Iterator[Image.Image]:
    """Open an image; whatever goes wrong while it is open becomes an error that names it."""
    too_large = f"it is over the limit of {limits.PIXELS:,} pixels"
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(file, formats=FORMATS)
        with image:
            if image.width * image.height > limits.PIXELS:
                raise ValueError(too_large)
            yield image
    except Image.DecompressionBombError:
        raise InputError(f"Cannot read {file}: {too_large}.") from None
    except UnidentifiedImageError:
        raise InputError(f"Cannot read {file}: it is not a JPEG, PNG, PGM, GIF, BMP, TIFF or WebP image.") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"Cannot read {file}: {getattr(error, 'strerror', None) or error}.") from None
