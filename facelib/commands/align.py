"""Find the face in each photograph of a folder, and write it aligned to a new folder.

Crops keep their paths and names. Of several faces the large and central one is taken: the greatest width,
less the distance from the image's centre. OUT/alignment.csv says what became of every image.
Run the same command again to resume a stopped run.
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from facelib.errors import InputError
from facelib.files import write

if TYPE_CHECKING:
    from facelib.datasets.align_folder import Outcome

SHOWN = 10  # problems printed; the report has them all


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="the photographs, in any tree of folders")
    parser.add_argument("out", type=Path, metavar="OUT", help="a new or empty folder, outside FOLDER")
    parser.add_argument("--size", type=int, default=112, help="the crops' side in pixels (default: %(default)s)")
    parser.add_argument("--min-face", type=int, default=20, help="the smallest face in pixels (default: %(default)s)")
    parser.add_argument("--weights", type=Path, help="a folder of MTCNN's weights (default: the mtcnn package's)")
    parser.add_argument("--jobs", type=int, default=1, help="processes, or -1 for one a core (default: %(default)s)")


def run(arguments: Namespace) -> int:
    from facelib.datasets.align_folder import JOURNAL, align_folder
    from facelib.deep.mtcnn import MTCNN

    if not 1 <= arguments.size <= 4096:
        raise InputError(f"--size must be from 1 to 4096, not {arguments.size}.")
    if arguments.jobs == 0:
        raise InputError("--jobs must not be 0.")
    detect = MTCNN(arguments.weights, arguments.min_face)
    folder, out = arguments.folder.expanduser(), arguments.out.expanduser()
    detector = [arguments.weights and str(arguments.weights.resolve()), arguments.min_face]
    outcomes = align_folder(folder, out, detect, arguments.size, arguments.jobs, detector)
    write(report := out / "alignment.csv", _csv(outcomes).encode(errors="backslashreplace"))
    (out / JOURNAL).unlink(missing_ok=True)

    missed = [outcome for outcome in outcomes if outcome.face is None]
    for outcome in missed[:SHOWN]:
        print(outcome.error or f"No face in {folder / outcome.file}.", file=sys.stderr)
    unreadable = sum(bool(outcome.error) for outcome in missed)
    print(
        f"Aligned {len(outcomes) - len(missed):,} of {len(outcomes):,} images. "
        f"No face: {len(missed) - unreadable:,}. Unreadable: {unreadable:,}. "
        f"Several faces: {sum(outcome.faces > 1 for outcome in outcomes):,}. See {report}"
    )
    return int(unreadable > 0 or len(missed) == len(outcomes))


def _csv(outcomes: list["Outcome"]) -> str:
    import pandas as pd

    from facelib.datasets.align import POINTS
    from facelib.study.tables import to_csv

    numbers = ["score", *(f"{point}_{axis}" for point in POINTS for axis in "xy")]
    rows = []
    for file, faces, face, error in outcomes:
        row = {"file": file.as_posix(), "status": error or ("aligned" if face else "no face"), "faces": faces}
        if face:
            row |= zip(numbers, [round(face.score, 4), *face.points.round(1).flat], strict=True)
        rows.append(row)
    return to_csv(pd.DataFrame(rows, columns=["file", "status", "faces", *numbers]))
