"""Building the book: execute the notebooks, write the generated pages, and hand them all to Jupyter Book."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import nbformat
import yaml
from filelock import FileLock

from facelib.errors import InputError
from facelib.files import ROOT, write
from facelib.publish import notebooks, pages
from facelib.study.record import Record


def build(folder: Path, profile: str = "quick", only: Sequence[str] = ()) -> Path:
    """Build into ``folder/_build``, and give the front page's path.

    Each chapter is drawn from its record, with a live run at ``profile`` under it. At ``full``, or without a
    record, the live run is the chapter.
    """
    names = [notebooks.source(name).stem for name in only] or notebooks.chapters()
    out = folder.resolve() / "_build"
    source, html = out / "source", out / "html"
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / ".lock"):
        for stale in source, html:  # so that no page of an earlier build passes as new
            shutil.rmtree(stale, ignore_errors=True)
        shutil.copytree(ROOT / "book", source)
        chapters = [_chapter(name, profile, source, out / "runs") for name in names]
        write(source / "scoreboard.md", pages.scoreboard(chapters))
        write(source / "_generated" / "verdicts.md", pages.verdicts(chapters))
        write(source / "_generated" / "datasets.md", pages.datasets())
        _configure(source, chapters)
        print("Building the pages", flush=True)
        jupyter_book = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
        options = ["--path-output", str(out.parent), "--all", "--warningiserror", "--keep-going", "--quiet"]
        result = subprocess.run([*jupyter_book, "build", str(source), *options], stdout=subprocess.DEVNULL)
        if result.returncode:
            shutil.rmtree(html, ignore_errors=True)
            raise InputError("Jupyter Book failed, for the reasons above. A warning counts as a failure.")
    return html / "index.html"


def _chapter(name: str, profile: str, source: Path, runs: Path) -> pages.Chapter:
    recorded = profile != "full" and Record(name).exists
    print(f"{name}: a live {profile} run", flush=True)
    folders = [runs / name / profile]
    main = live = notebooks.execute(name, notebooks.read(name), folders[0], profile=profile)
    if recorded:
        print(f"{name}: drawing the chapter from its record", flush=True)
        folders.insert(0, runs / name / "recorded")
        main = notebooks.execute(name, notebooks.read(name), folders[0], recorded=True)
        write(source / "reruns" / f"{name}.ipynb", nbformat.writes(pages.rerun(name, live)))
    write(source / "_generated" / f"{name}.ipynb", notebooks.source(name).read_bytes())
    write(source / "chapters" / f"{name}.ipynb", nbformat.writes(pages.chapter(name, main)))
    return pages.Chapter(name, pages.heading(main), *folders)


def _configure(source: Path, chapters: Sequence[pages.Chapter]) -> None:
    """Fill in the table of contents' empty part, and the list of bibliographies."""
    toc, config = (yaml.safe_load((source / name).read_bytes()) for name in ("_toc.yml", "_config.yml"))
    papers = next(part for part in toc["parts"] if not part["chapters"])
    for chapter in chapters:
        rerun = {"sections": [{"file": f"reruns/{chapter.name}"}]} if chapter.rerun else {}
        papers["chapters"].append({"file": f"chapters/{chapter.name}"} | rerun)
    config["bibtex_bibfiles"] = sorted(f"references/{path.name}" for path in (source / "references").glob("*.bib"))
    write(source / "_toc.yml", yaml.safe_dump(toc))
    write(source / "_config.yml", yaml.safe_dump(config))
