"""Train a network on a set of faces.

The folder gets model.safetensors, loss.csv and loss.png, and with --test, scores.csv. Run the same command again to
resume a killed run. For several processes or GPUs: torchrun --standalone --nproc-per-node 2 -m facelib train ...
"""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from facelib.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from facelib.datasets.protocols import OpenSet, Task

MODELS = {"jla": "facelib.deep:JLA", "amfpn": "facelib.deep:AMFPN"}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", choices=MODELS)
    add("data", metavar="DATA", help="a dataset's name, a folder of person folders, a zip, a CSV, or a .mat or .npz")
    add("--output-dir", type=Path, metavar="DIR", help="by default, runs/train/MODEL")
    add(
        "-p", nargs=2, action="append", default=[], dest="parameters", metavar=("PARAMETER", "VALUE"),
        help="set one of the estimator's parameters, such as -p max_iter 5000 or -p size 200,150",
    )  # fmt: skip
    add("--paper", action="store_true", help="start from the paper's settings, not facelib's")
    add("--align", action="store_true", help="find and align the face in each image; use it for whole photographs")
    add(
        "--test", nargs="+", default=[], metavar="DATA",
        help="score the model on these sets, such as fgnet calfw ecaf; their people do not train",
    )  # fmt: skip
    add("--checkpoint-every", type=float, default=60, metavar="SECONDS", help="by default, 60")


def run(arguments: Namespace) -> None:
    from filelock import FileLock, Timeout
    from sklearn.utils.validation import has_fit_parameter

    estimator = resolve_name(MODELS[arguments.model])
    given = {name: _typed(value) for name, value in arguments.parameters}
    paper = estimator.PAPER if arguments.paper else {}
    model = estimator.checked(**({"random_state": 0, "verbose": True} | paper | given))
    folder = (arguments.output_dir or Path("runs", "train", arguments.model)).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    checkpoint, result = folder / "checkpoint.safetensors", folder / "model.safetensors"
    if result.exists() and not checkpoint.exists():
        raise InputError(f"{result} is there already. Give another --output-dir.")

    lock, leader = FileLock(folder / ".cache" / "training.lock", timeout=0), os.environ.get("RANK", "0") == "0"
    data = _data(arguments, model, folder / ".cache")
    faces, notes = data.train, list(data.notes)
    ages = {"ages": faces.ages} if has_fit_parameter(model, "ages") else {}
    if ages and faces.ages is None and model.decomposition != "none":
        notes.append("The set gives no ages, so the age losses are left out.")
    try:
        if leader:
            lock.acquire()
            print(f"{len(faces):,} images of {len(set(faces.labels)):,} people.", *notes, sep="\n", flush=True)
        every = arguments.checkpoint_every
        model.fit(faces.images, faces.labels, checkpoint=checkpoint, checkpoint_every=every, **ages)
        if leader:
            model.save(result)
            _save_curves(model.history_, folder)
            print(f"The model is in {result}, and its loss curve in {folder / 'loss.png'}.", flush=True)
            if data.tasks:
                _save_scores(model, data.tasks, folder)
    except Timeout:
        raise InputError(f"Another run is training in {folder}. Give another --output-dir.") from None
    finally:
        lock.release()


def _typed(text: str) -> object:
    """The estimator's annotations convert all other text."""
    return None if text == "None" else text.strip("[]()").split(",") if "," in text else text


def _data(arguments: Namespace, model: Any, cache: Path) -> "OpenSet":
    from facelib.datasets import dataset_name, listing
    from facelib.datasets.packs import pack
    from facelib.datasets.protocols import OpenSet, open_set, training_side, with_lists
    from facelib.deep.starts import check_unseen

    if tests := with_lists(arguments.test):
        check_unseen(getattr(model, "start", None), tests)
        return open_set(arguments.data, tests, model.size, cache, align=arguments.align, every_image=True)
    files = training_side(listing(arguments.data, align=arguments.align))
    faces = pack(files, model.size, cache, dataset_name(arguments.data))
    return OpenSet(faces, {}, faces.notes)


def _save_scores(model: Any, tasks: Mapping[str, "Task"], folder: Path) -> None:
    """Ten-fold accuracy on a published list of pairs, and leave-one-out rank-1 on any other set."""
    import pandas as pd

    from facelib.datasets import title
    from facelib.files import write
    from facelib.study.tables import to_csv

    rows = []
    for name, task in tasks.items():
        if task.folds is None:
            measure, value = "accuracy", task.verify(model.transform(task.faces.images), model.similarity).mean()
        else:
            measure, value = "rank1", model.score(task.faces.images, task.faces.labels)
        print(f"{title(name)}: {measure} {value:.2%}", flush=True)
        rows.append({"dataset": name, "measure": measure, "value": value})
    write(folder / "scores.csv", to_csv(pd.DataFrame(rows)))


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
