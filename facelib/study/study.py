"""The object through which a chapter runs its trials and reports what they show."""

import dataclasses
import io
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal, NoReturn

import pandas as pd
from filelock import FileLock
from IPython.display import HTML, display
from matplotlib.figure import Figure

from facelib.datasets import CATALOGUE, FaceSet, load
from facelib.datasets.catalogue import title
from facelib.errors import InputError
from facelib.files import write
from facelib.study import markup
from facelib.study.claims import Claim, judge
from facelib.study.fingerprints import fingerprint
from facelib.study.parameters import PLUMBING, Parameters, injected
from facelib.study.provenance import provenance
from facelib.study.record import Record, read_run, write_run
from facelib.study.tables import from_csv, listed, text_columns, to_csv
from facelib.study.trials import Trial, run_trials
from facelib.study.verdicts import Check

Rule = Callable[..., Iterable[Check]]


class Study:
    """One run of one chapter.

    Args:
        chapter: the notebook's name.
        model: its parameters' types and defaults.
        namespace: its ``globals()``, which hold the values.

    Attributes:
        settings: the checked values of every parameter that can change a result.
        datasets: the names of the datasets in the run, computed or recorded.
    """

    def __init__(self, chapter: str, model: type[Parameters], namespace: Mapping[str, Any]) -> None:
        named = injected(namespace)
        given = {name: namespace.get(name) for name in (*model.model_fields, *named)}
        values = model.resolve(given)
        self.chapter, self.record = chapter, Record(chapter)
        self.recorded, self.n_jobs, self.scheduler = values["recorded"], values["n_jobs"], values["scheduler"]
        self.output_dir = Path(values["output_dir"] or f"runs/{chapter}").expanduser()
        self.parameters = {name: value for name, value in values.items() if name not in PLUMBING}
        self.datasets: list[str] = []
        self.notes: list[str] = []
        if self.recorded:
            asked = {name: value for name, value in self.parameters.items() if given[name] is not None}
            if "profile" not in named and asked.get("profile") == "quick":
                del asked["profile"]  # only the notebook's default
            run = self.record.run
            if conflicts := self.record.conflicts(asked):
                raise InputError(f"With recorded=True no setting may change a result, but {listed(conflicts)}.")
            self.parameters = model.resolve({"profile": "full"}) | run["parameters"]
            self.parameters = {name: value for name, value in self.parameters.items() if name not in PLUMBING}
            self.datasets, self.notes = run["datasets"], run["notes"]
        self.settings = SimpleNamespace(**self.parameters)
        self.departures = model.departures(self.parameters)
        try:
            self.cache.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"The parameter 'output_dir' cannot be '{self.output_dir}': {error.strerror}.") from None

        self.paper_datasets: Sequence[str] = ()
        self.claims: dict[str, Claim] = {}
        self.experiments: dict[str, dict[str, Any]] = {}
        self._files: dict[str, str | bytes] = {}
        self._recording: SimpleNamespace | None = None
        self._start = time.monotonic()
        self._top = display(HTML("<p>The verdict will stand here once the notebook has run.</p>"), display_id=True)

    @property
    def cache(self) -> Path:
        """A folder for finished trials, from which a killed run resumes."""
        return self.output_dir / ".cache"

    def __reduce__(self) -> NoReturn:
        raise TypeError("A trial may run on another machine, so it cannot use the Study. Give it `study.settings`.")

    def load(self, paper_datasets: Sequence[str], **how: Any) -> dict[str, FaceSet]:
        """Load the parameter ``datasets``, or else those of the paper's that are at hand. ``how`` goes to ``load``.

        A recorded run needs no data, and gets whichever of its sets are at hand, to draw faces from.
        """
        sources = self.datasets if self.recorded else self.settings.datasets
        if self.recorded or sources is None:
            sources = [name for name in sources or paper_datasets if name in CATALOGUE and CATALOGUE[name].folder]
        data: dict[str, FaceSet] = {}
        for source in sources:
            faces = load(source, **how)
            # A user's folder that happens to be called orl is not the paper's ORL.
            own = source.lower() not in CATALOGUE and faces.name in (*CATALOGUE, "overall")
            name = f"{faces.name} (own copy)" if own else faces.name
            if name in data:
                raise InputError(f"The parameter 'datasets' names two sets called '{name}'. Rename one.")
            data[name] = dataclasses.replace(faces, name=name)
        notes = [f"{title(name)}: {note}" for name, faces in data.items() for note in faces.notes]
        if self.settings.datasets is None:
            absent = [name for name in paper_datasets if name not in data]
            notes += [
                f"{title(name)} is not at hand, so it was left out. The command facelib data fetch gets it."
                for name in absent
            ]
            self.parameters["datasets"] = list(data)
        self.use(list(data), paper_datasets, notes)
        return data

    def use(self, datasets: Sequence[str], paper_datasets: Sequence[str], notes: Iterable[str] = ()) -> None:
        """Name the run's datasets and the paper's, in a chapter that loads its own. The record knows its own."""
        self.paper_datasets = paper_datasets
        if not self.recorded:
            self.datasets, self.notes = list(datasets), list(notes)

    def start_recording(self, only: Sequence[str] = (), replace: bool = False) -> None:
        """For ``facelib record``: from here on, copy each finished experiment into the record."""
        self._recording = SimpleNamespace(only=only, replace=replace)

    def run(
        self,
        experiment: str,
        trial: Trial,
        data: Mapping[str, Any],
        repeats: int | None = None,
        **grid: Sequence[Any],
    ) -> pd.DataFrame:
        """An experiment's tidy table: computed by ``run_trials``, or read from the record."""
        if self.recorded:
            table, facts = self.record.read(experiment)
        elif self._recording and self._recording.only and experiment not in self._recording.only:
            kept = self.record.exists and experiment in self.record.run["experiments"]
            return self.record.read(experiment)[0] if kept else pd.DataFrame()  # a later experiment may build on it
        else:
            if (
                self._recording
                and not self._recording.replace
                and (conflicts := self.record.conflicts(self.parameters))
            ):
                raise InputError(
                    f"This run does not fit the record: {listed(conflicts)}. --replace discards the record."
                )
            table, seconds = run_trials(
                experiment, trial, data, repeats or self.settings.repeats, grid,
                seed=self.settings.seed, cache=self.cache, n_jobs=self.n_jobs, scheduler=self.scheduler,
            )  # fmt: skip
            hashes, texts = {name: fingerprint(faces) for name, faces in data.items()}, text_columns(table)
            facts = provenance() | {"data": hashes, "cpu_seconds": round(seconds, 1), "text_columns": texts}
            table = from_csv(to_csv(table), texts)  # exactly what the record would give back
        self.experiments[experiment] = facts
        self._files[f"trials/{experiment}.csv"] = to_csv(table)
        if self._recording:
            self.record.add(experiment, table, self._run(), self.cache / "lock")
        return table

    def say(self, *sentences: str) -> None:
        """Show a paragraph that was made from the run's values."""
        display(HTML(markup.block(markup.paragraph(" ".join(filter(None, sentences))))))

    def figure(self, name: int | str, figure: Figure, caption: str, alt: str | None = None) -> None:
        """Show and save a figure, under the paper's number or a plain name. ``alt`` defaults to the caption."""
        stem, label = _named("figure", name)
        figure.savefig(stream := io.BytesIO(), format="png")
        png = self._files[f"{stem}.png"] = stream.getvalue()
        display(HTML(markup.block("", "anchor", stem)))
        display({"image/png": png}, metadata={"image/png": {"alt": alt or caption}}, raw=True)
        display(HTML(markup.block(markup.caption(label, caption))))

    def table(self, name: int | str, table: pd.DataFrame, caption: str, shown: pd.DataFrame | None = None) -> None:
        """Save a tidy table as CSV, and show it, or else its layout ``shown``, which is also saved as LaTeX."""
        stem, label = _named("table", name)
        shown = table if shown is None else shown
        self._files[f"{stem}.csv"] = to_csv(table)
        self._files[f"{stem}.tex"] = markup.latex(shown)
        display(HTML(markup.block(markup.caption(label, caption) + markup.frame(shown), anchor=stem)))

    def claim(
        self,
        id: str,
        text: str,
        *,
        section: str,
        evidence: str,
        origin: Literal["measured", "asserted", "ours"] = "measured",
        datasets: Sequence[str] | None = None,
        readings: Sequence[str] = (),
    ) -> Callable[[Rule], Claim]:
        """Judge and show a claim. The decorated function yields its checks for one dataset.

        ``datasets`` are those that the paper makes the claim on, if not all. Others' faces stand in for them.
        ``evidence`` names the table or figure, as its file does: "table-2".
        With ``readings`` of the paper, the function takes a reading too. The first gives the verdict, and the
        others must fail as well before that can be "contradicted".
        """
        papers = datasets or self.paper_datasets

        def decorate(rule: Rule) -> Claim:
            names = [name for name in self.datasets if name in papers or name not in self.paper_datasets]
            checks = {name: list(rule(name, *readings[:1])) for name in names}
            others = {reading: {name: list(rule(name, reading)) for name in names} for reading in readings[1:]}
            smoke = self.settings.profile == "smoke"
            rows = judge(checks, papers, others, as_in_paper=not self.departures, smoke=smoke)
            claim = self.claims[id] = Claim(id, text, section, origin, evidence, *rows)
            display(HTML(markup.claim_box(claim)))
            return claim

        return decorate

    def finish(self, *verdict: str) -> None:
        """Put the verdict and the claims at the top of the notebook, and write the output folder."""
        text = " ".join(verdict)
        if self.settings.profile == "smoke":
            text = "A smoke run checks the code. It gives no verdict, and its numbers mean nothing."
        source = markup.block("".join(map(markup.paragraph, [self._source(), *self.notes])), "source")
        if self._top:
            claims = markup.claims_table(list(self.claims.values()))
            self._top.update(HTML(markup.block(markup.paragraph(text) + source + claims)))
        self._files["claims.csv"] = to_csv(pd.DataFrame(row for claim in self.claims.values() for row in claim.rows()))
        run = self._run() | provenance() | {"seconds": round(time.monotonic() - self._start, 1), "verdict": text}
        with FileLock(self.cache / "lock"):
            manifest = self.output_dir / "run.json"
            for stale in set(read_run(manifest).get("files", ()) if manifest.exists() else ()) - set(self._files):
                if (self.output_dir / stale).resolve().is_relative_to(self.output_dir.resolve()):
                    (self.output_dir / stale).unlink(missing_ok=True)
            for name, content in self._files.items():
                write(self.output_dir / name, content)
            write_run(
                manifest,
                run | {"source": "recorded" if self.recorded else "computed", "files": list(self._files)},
            )

    def _run(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("chapter", "parameters", "datasets", "notes", "experiments")}

    def _source(self) -> str:
        facts = self.experiments.values()
        dates = listed(sorted({fact["date"][:10] for fact in facts}))
        code = listed(
            sorted({f"commit {f['commit']}" if f["commit"] else f"facelib {f['versions']['facelib']}" for f in facts})
        )
        run = f"a {self.settings.profile} run on {listed(map(title, self.datasets))}, made on {dates} with {code}."
        if self.recorded:
            return f"Drawn from the record: {run}"
        scale = f" It differs from the full protocol in {listed(self.departures)}, so its verdicts are a stand-in's."
        return f"Computed here: {run}{scale if self.departures else ''}"


def _named(kind: str, name: int | str) -> tuple[str, str]:
    """The file's stem and the caption's label."""
    return (f"{kind}-{name}", f"{kind.title()} {name}") if isinstance(name, int) else (name, "")
