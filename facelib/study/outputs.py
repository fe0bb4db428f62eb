"""What a run shows in its notebook, and the files that it leaves in its output folder."""

import io
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock
from IPython.display import HTML, display
from matplotlib.figure import Figure

from facelib.errors import InputError
from facelib.files import write
from facelib.study import markup
from facelib.study.fonts import spell_out_missing
from facelib.study.record import read_run, write_run
from facelib.study.tables import to_csv


class Outputs:
    """Shows results at once, and holds their files until the run has finished."""

    def __init__(self, output_dir: Path) -> None:
        self.output_dir = output_dir
        self._files: dict[str, str | bytes] = {}
        try:
            self.cache.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"The parameter 'output_dir' cannot be '{output_dir}': {error.strerror}.") from None
        self._top = display(HTML("<p>The verdict will stand here once the notebook has run.</p>"), display_id=True)

    @property
    def cache(self) -> Path:
        """A folder for finished trials, from which a killed run resumes."""
        return self.output_dir / ".cache"

    def say(self, *sentences: str) -> None:
        """Show a paragraph that was made from the run's values."""
        self._show(markup.block(markup.paragraph(" ".join(filter(None, sentences)))))

    def figure(self, name: int | str, figure: Figure, caption: str, alt: str | None = None) -> None:
        """Show and save a figure, under the paper's number or a plain name. ``alt`` defaults to the caption."""
        stem, label = _named("figure", name)
        note = spell_out_missing(figure)
        figure.savefig(stream := io.BytesIO(), format="png")
        self.attach(f"{stem}.png", png := stream.getvalue())
        self._show(markup.block("", "anchor", stem))
        display({"image/png": png}, metadata={"image/png": {"alt": alt or caption}}, raw=True)
        self._show(markup.block(markup.caption(label, f"{caption} {note}".strip())))

    def table(self, name: int | str, table: pd.DataFrame, caption: str, shown: pd.DataFrame | None = None) -> None:
        """Save a tidy table as CSV, and show it, or else its layout ``shown``, which is also saved as LaTeX."""
        stem, label = _named("table", name)
        shown = table if shown is None else shown
        self.attach(f"{stem}.csv", to_csv(table))
        self.attach(f"{stem}.tex", markup.latex(shown))
        self._show(markup.block(markup.caption(label, caption) + markup.frame(shown), anchor=stem))

    def attach(self, name: str, content: str | bytes) -> None:
        """Add a file to the output folder, such as "scores/orl.csv"."""
        if not self._inside(name):
            raise InputError(f"The file '{name}' would lie outside the output folder.")
        self._files[name] = content

    def _show(self, html: str) -> None:
        display(HTML(html))

    def _show_on_top(self, html: str) -> None:
        if self._top:
            self._top.update(HTML(html))

    def _inside(self, name: str) -> bool:
        return (self.output_dir / name).resolve().is_relative_to(self.output_dir.resolve())

    def _write(self, run: dict[str, Any]) -> None:
        """Replace the files of the run before, which its run.json lists, and touch no other."""
        with FileLock(self.cache / "lock"):
            manifest = self.output_dir / "run.json"
            before = read_run(manifest).get("files", ()) if manifest.exists() else ()
            for stale in filter(self._inside, set(before) - set(self._files)):
                (self.output_dir / stale).unlink(missing_ok=True)
            for name, content in self._files.items():
                write(self.output_dir / name, content)
            write_run(manifest, run | {"files": list(self._files)})


def _named(kind: str, name: int | str) -> tuple[str, str]:
    """The file's stem and the caption's label."""
    return (f"{kind}-{name}", f"{kind.title()} {name}") if isinstance(name, int) else (name, "")
