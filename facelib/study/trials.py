"""Running trials: seeded, in parallel, and resumable."""

import json
import sys
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from facelib.files import write
from facelib.progress import progress
from facelib.study.cluster import Jobs, spread
from facelib.study.fingerprints import fingerprint, source_fingerprint
from facelib.study.provenance import versions

Trial = Callable[..., Any]


def trial_seed(seed: int, repeat: int) -> int:
    """The same in every experiment of a run, so that they all see the same splits."""
    return int(np.random.SeedSequence([seed, repeat]).generate_state(1)[0] >> 2)


def run_trials(
    name: str,
    trial: Trial,
    data: Mapping[str, Any],
    repeats: int,
    grid: Mapping[str, Sequence[Any]],
    *,
    seed: int,
    cache: Path,
    n_jobs: int = 1,
    scheduler: str | None = None,
) -> tuple[pd.DataFrame, float]:
    """Call ``trial(data[dataset], seed, **point)`` for every dataset, repeat and point of the grid.

    A trial returns or yields rows, as dictionaries. They come back as one tidy table, with the CPU seconds that
    they took. Only this process writes to the cache, so the workers need not share its disk.
    """
    code = source_fingerprint(), versions(), fingerprint(trial)
    hashes = {dataset: fingerprint(faces) for dataset, faces in data.items()}
    jobs = []
    for dataset, repeat, *values in product(data, range(repeats), *grid.values()):
        point = dict(zip(grid, values, strict=True))
        key = fingerprint(repr((code, dataset, hashes[dataset], seed, repeat, fingerprint(point))))
        jobs.append((cache / f"{key[:32]}.json", dataset, repeat, point))

    if waiting := [
        (dataset, (path.name, trial_seed(seed, repeat), point))
        for path, dataset, repeat, point in jobs
        if not path.exists()
    ]:
        call = partial(_call, trial)
        results = _here(n_jobs, call, data, waiting) if scheduler is None else spread(scheduler, call, data, waiting)
        with closing(results), progress(name, len(jobs), "trial", initial=len(jobs) - len(waiting), delay=0) as bar:
            for file, result in results:
                write(cache / file, result)
                bar.update()

    rows, seconds = [], 0.0
    for path, dataset, repeat, point in jobs:
        result = json.loads(path.read_bytes())
        rows += [{"dataset": dataset, "repeat": repeat, **point, **row} for row in result["rows"]]
        seconds += result["seconds"]
    return pd.DataFrame(rows), seconds


def _here(n_jobs: int, call: Callable[..., Any], data: Mapping[str, Any], jobs: Jobs) -> Generator[Any]:
    with parallel_config("loky", n_jobs=n_jobs, inner_max_num_threads=1):
        calls = (delayed(call)(data[name], *arguments) for name, arguments in jobs)
        yield from Parallel(return_as="generator_unordered", batch_size=1)(calls)


def _call(trial: Trial, faces: Any, file: str, seed: int, point: dict[str, Any]) -> tuple[str, str]:
    start = time.process_time()
    with _one_torch_thread(), threadpool_limits(1):
        rows = trial(faces, seed, **point)
        rows = (
            rows.to_dict("records")
            if isinstance(rows, pd.DataFrame)
            else [rows]
            if isinstance(rows, dict)
            else list(rows)
        )
    return file, json.dumps({"rows": rows, "seconds": time.process_time() - start}, default=lambda value: value.item())


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """torch keeps a count of its own, which threadpoolctl does not reach."""
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
