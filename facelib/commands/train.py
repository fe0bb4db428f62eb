"""Train a network on a set of faces.

The folder gets model.safetensors, loss.csv and loss.png. Run the same command again to resume a killed run.
For several processes or GPUs: torchrun --standalone --nproc-per-node 2 -m facelib train ...
"""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from facelib.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

MODELS = {"jla": "facelib.deep:JLA", "amfpn": "facelib.deep:AMFPN"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("data", metavar="DATA", help="a dataset's name, a folder of person folders, or a CSV")
    parser.add_argument("--output-dir", type=Path, metavar="DIR", help="by default, runs/train/MODEL")
    parser.add_argument(
        "-p", nargs=2, action="append", default=[], dest="parameters", metavar=("PARAMETER", "VALUE"),
        help="set one of the estimator's parameters, such as -p max_iter 5000 or -p size 200,150",
    )  # fmt: skip
    parser.add_argument("--paper", action="store_true", help="start from the paper's settings, not facelib's")
    parser.add_argument(
        "--checkpoint-every", type=float, default=60, metavar="SECONDS", help="by default, 60"
    )  # fmt: skip


def run(arguments: Namespace) -> None:
    from filelock import FileLock, Timeout
    from sklearn.utils.validation import has_fit_parameter

    from facelib.datasets.packs import any_listing, pack
    from facelib.datasets.protocols import dataset_name

    estimator = resolve_name(MODELS[arguments.model])
    given = {name: _typed(value) for name, value in arguments.parameters}
    paper = estimator.PAPER if arguments.paper else {}
    model = estimator.checked(**({"random_state": 0, "verbose": True} | paper | given))
    files, leader = any_listing(arguments.data), os.environ.get("RANK", "0") == "0"
    folder = (arguments.output_dir or Path("runs", "train", arguments.model)).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    checkpoint, result = folder / "checkpoint.safetensors", folder / "model.safetensors"
    if result.exists() and not checkpoint.exists():
        raise InputError(f"{result} is there already. Give another --output-dir.")

    lock = FileLock(folder / ".cache" / "training.lock", timeout=0)
    try:
        if leader:
            lock.acquire()
        faces = pack(files, model.size, folder / ".cache", dataset_name(arguments.data))
        if leader:
            print(f"{len(faces):,} images of {len(set(faces.labels)):,} people.", *faces.notes, sep="\n", flush=True)
        ages = {"ages": faces.ages} if has_fit_parameter(model, "ages") else {}
        every = arguments.checkpoint_every
        model.fit(faces.images, faces.labels, checkpoint=checkpoint, checkpoint_every=every, **ages)
        if leader:
            model.save(result)
            _save_curves(model.history_, folder)
            print(f"The model is in {result}, and its loss curve in {folder / 'loss.png'}.")
    except Timeout:
        raise InputError(f"Another run is training in {folder}. Give another --output-dir.") from None
    finally:
        lock.release()


def _typed(text: str) -> object:
    """The estimator's annotations convert all other text."""
    return None if text == "None" else text.strip("[]()").split(",") if "," in text else text


def _save_curves(history: "pd.DataFrame", folder: Path) -> None:
    from facelib.files import atomic, write
    from facelib.study.plots import Plots

    write(folder / "loss.csv", history.to_csv(float_format="%.6g"))
    figure, axes = Plots().panels(history.shape[1])
    for ax, name in zip(axes, history, strict=True):
        ax.plot(history[name], color="#cccccc", linewidth=0.6)
        ax.plot(history[name].rolling(max(1, len(history) // 50), min_periods=1, center=True).mean())
        ax.set(xlabel="step", title=f"{name} on the training batch")
    with atomic(folder / "loss.png") as scratch:
        figure.savefig(scratch)
