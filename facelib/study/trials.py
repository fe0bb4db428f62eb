"""Running trials: seeded, in parallel, and resumable."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from facelib.errors import InputError
from facelib.files import write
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

    waiting = [job for job in jobs if not job[0].exists()]
    if waiting:
        calls = (
            delayed(_call)(path.name, trial, data[dataset], trial_seed(seed, repeat), point)
            for path, dataset, repeat, point in waiting
        )
        # A kernel's own stderr stays in the notebook; the process's reaches the terminal too.
        bar = tqdm(
            desc=name,
            total=len(jobs),
            initial=len(jobs) - len(waiting),
            unit="trial",
            file=sys.__stderr__,
            mininterval=1,
            smoothing=0,
        )
        with _workers(n_jobs, scheduler), bar:
            for file, result in Parallel(return_as="generator_unordered", batch_size=1)(calls):
                write(cache / file, result)
                bar.update()

    rows, seconds = [], 0.0
    for path, dataset, repeat, point in jobs:
        result = json.loads(path.read_bytes())
        rows += [{"dataset": dataset, "repeat": repeat, **point, **row} for row in result["rows"]]
        seconds += result["seconds"]
    return pd.DataFrame(rows), seconds


def _call(file: str, trial: Trial, faces: Any, seed: int, point: dict[str, Any]) -> tuple[str, str]:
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


@contextmanager
def _workers(n_jobs: int, scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        with parallel_config("loky", n_jobs=n_jobs, inner_max_num_threads=1):
            yield
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=10)
    except ImportError:
        raise InputError("The parameter 'scheduler' needs Dask: install facelib's `cluster` extra.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"The parameter 'scheduler' names no running Dask scheduler: {error}") from None
    with client, parallel_config("dask", n_jobs=-1):
        if set(client.run(source_fingerprint).values()) - {source_fingerprint()}:
            raise InputError(f"A worker of {scheduler} has another version of facelib. Install this one on each.")
        yield
