"""The book's generated pages, made from executed notebooks and their output folders."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

import pandas as pd
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from papermill import inspect_notebook

from facelib.datasets import CATALOGUE
from facelib.publish.notebooks import source, tags
from facelib.study import markup
from facelib.study.intervals import show
from facelib.study.record import read_run
from facelib.study.tables import from_csv, listed
from facelib.study.verdicts import worded


@dataclass(frozen=True)
class Chapter:
    """A chapter's output folder, and that of the live run under it."""

    name: str
    title: str
    folder: Path
    rerun: Path | None = None


def heading(notebook: NotebookNode) -> str:
    return notebook.cells[0].source.splitlines()[0].removeprefix("# ")


def chapter(name: str, executed: NotebookNode) -> NotebookNode:
    """The story and the results, with the code of the protocol alone, and then the parameters."""
    cells = [part for cell in executed.cells for part in _shown(cell, "protocol" in tags(cell))]
    rows = [
        f"| `{key}` | `{about['default']}` | {about['help']} |" for key, about in inspect_notebook(source(name)).items()
    ]
    table = "\n".join(["### Parameters", "", "| Name | Default | Meaning |", "|---|---|---|", *rows])
    download = f"The whole notebook: {{download}}`{name}.ipynb <../_generated/{name}.ipynb>`."
    return _page(executed, [*cells, new_markdown_cell(f"{download}\n\n{table}")])


def rerun(name: str, executed: NotebookNode) -> NotebookNode:
    """The results alone, under the chapter's headings."""
    about = (
        f"These are the results of [{heading(executed)}](../chapters/{name}.ipynb), computed as this book was built."
    )
    cells, pending = [new_markdown_cell(f"# Re-run in this build\n\n{about}")], []
    for cell in executed.cells:
        if cell.cell_type == "markdown":
            pending += re.findall(r"^###? (.+)", cell.source, re.MULTILINE)
        elif results := _shown(cell, False):
            cells += [*(new_markdown_cell(f"## {text}") for text in pending[-1:]), *results]
            pending = []
    return _page(executed, cells)


def _shown(cell: NotebookNode, with_code: bool) -> list[NotebookNode]:
    """A cell as the book shows it. Each output gets a cell of its own, since alt text is set by the cell.

    Such a cell needs some source, or Jupyter Book drops it.
    """
    if cell.cell_type != "code":
        return [cell]
    cells = [new_code_cell(cell.source, metadata={"tags": sorted(tags(cell))})] if with_code else []
    for output in cell.outputs:
        if output.get("name") != "stderr":
            image = {"alt": output.get("metadata", {}).get("image/png", {}).get("alt", "")}
            cells.append(
                new_code_cell(
                    "# result", outputs=[output], metadata={"tags": ["remove-input"], "mystnb": {"image": image}}
                )
            )
    return cells


def _page(executed: NotebookNode, cells: list[NotebookNode]) -> NotebookNode:
    return new_notebook(cells=cells, metadata={key: executed.metadata[key] for key in ("kernelspec", "language_info")})


def _overall(folder: Path) -> pd.DataFrame:
    texts = ["id", "dataset", "claim", "comparison", "unit", "ours", "note", "decided_on"]
    claims = from_csv((folder / "claims.csv").read_text("utf-8"), texts)
    return claims[claims.dataset == "overall"].set_index("id")


def _tally(claims: pd.DataFrame) -> str:
    counts = Counter(map(worded, claims.verdict, claims.setting))
    order = sorted(counts, key=lambda verdict: ("stand-in" in verdict, -counts[verdict]))
    return f"Of {len(claims)} claims: {listed(f'{counts[verdict]} {verdict}' for verdict in order)}."


def verdicts(chapters: Sequence[Chapter]) -> str:
    """For the front page: what each chapter found."""
    parts = []
    for item in chapters:
        run = read_run(item.folder / "run.json")
        origin = "From the record." if run["source"] == "recorded" else "Computed in this build."
        found = markup.paragraph(f"{origin} {run['verdict']}")
        parts += [f"### [{item.title}](chapters/{item.name}.ipynb)", markup.block(found), _tally(_overall(item.folder))]
    return "\n\n".join(parts) + "\n"


def scoreboard(chapters: Sequence[Chapter]) -> str:
    parts = [
        "# Scoreboard",
        "Every claim, with the chapter's verdict beside that of this build's own run. That run is smaller, and has "
        "only the data at hand, so it is a stand-in. [How claims are judged](judging.md) explains the words.",
    ]
    for item in chapters:
        claims, live = _overall(item.folder), _overall(item.rerun) if item.rerun else None
        rows = []
        for key, row in claims.iterrows():
            stated = "" if pd.isna(row.reported) else f"The paper's value: {show(row.reported, row.unit, digits=2)}"
            link = f'<a href="chapters/{item.name}.html#{escape(row.evidence)}"><code>{escape(key)}</code></a>'
            again = "–"
            if live is not None and key in live.index:
                verdict = markup.badge(live.verdict[key], live.setting[key])
                again = f'<a href="reruns/{item.name}.html#{escape(key)}">{verdict}</a>'
            claim = f"{link}<br>{escape(row.claim)}{markup.small(stated)}"
            rows.append([claim, markup.finding(row), markup.badge(row.verdict, row.setting), again])
        table = markup.grid(["Claim", "Deciding comparison (95% interval)", "Chapter", "This build"], rows)
        parts += [f"## {item.title}", _tally(claims), markup.block(table)]
    return "\n\n".join(parts) + "\n"


def datasets() -> str:
    """For the data page: the catalogue."""
    rows = [
        f"| `{entry.name}` | {entry.title} | {f'{entry.images:,}' if entry.images else '–'} | {entry.terms} |"
        for entry in CATALOGUE.values()
    ]
    return "\n".join(["| Name | Set | Images | Terms |", "|---|---|--:|---|", *rows, ""])
