"""Finding the chapters' notebooks, and running them through papermill."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbformat import NotebookNode

from facelib.errors import InputError, nearest
from facelib.files import ROOT

ORDER = ("ksvd_rbf", "elm_autoencoder", "genetic_bp", "joint_learning", "age_mask", "comparison")


def chapters() -> list[str]:
    """Every notebook's name, in the book's order. New ones come last."""
    found = sorted(path.stem for path in (ROOT / "notebooks").glob("*.ipynb"))
    return [name for name in dict.fromkeys([*ORDER, *found]) if name in found]


def source(name: str) -> Path:
    if name not in chapters():
        raise InputError(f"There is no chapter '{name}', only {', '.join(chapters())}.{nearest(name, chapters())}")
    return ROOT / "notebooks" / f"{name}.ipynb"


def read(name: str) -> NotebookNode:
    return nbformat.read(source(name), as_version=4)


def tags(cell: NotebookNode) -> set[str]:
    return set(cell.metadata.get("tags", ()))


def execute(name: str, notebook: NotebookNode, output_dir: Path, **parameters: Any) -> NotebookNode:
    """Run a notebook. The executed copy stays in ``output_dir``, to show where a failure was."""
    output_dir.mkdir(parents=True, exist_ok=True)
    executed = output_dir / "executed.ipynb"
    logging.getLogger("papermill").setLevel(logging.ERROR)
    try:
        return papermill.execute_notebook(
            notebook,
            executed,
            {"output_dir": str(output_dir), **parameters},
            progress_bar=False,
            extra_arguments=["--log-level=CRITICAL"],
            request_save_on_cell_execute=False,
        )
    except papermill.PapermillExecutionError as error:
        cause = error.evalue if error.ename == "InputError" else f"{error.ename}: {error.evalue} (see {executed})"
        raise InputError(f"The notebook {name} failed. {cause}") from None


def record(name: str, only: Sequence[str], replace: bool, **parameters: Any) -> None:
    """Run just a chapter's set-up and protocol, at ``full``, copying each experiment into the record as it ends."""
    notebook = read(name)
    cells = [cell for cell in notebook.cells if tags(cell) & {"parameters", "setup", "protocol"}]
    for experiment in only:
        if not any(f'"{experiment}"' in cell.source for cell in cells if "protocol" in tags(cell)):
            raise InputError(f"The chapter {name} has no experiment '{experiment}'.")
    first = next(i for i, cell in enumerate(cells) if "protocol" in tags(cell))
    cells.insert(first, nbformat.v4.new_code_cell(f"study.start_recording({list(only)!r}, {replace})"))
    notebook.cells = cells
    folder = Path(parameters.pop("output_dir", f"runs/record/{name}"))
    execute(name, notebook, folder, **(parameters | {"profile": "full", "recorded": False}))
