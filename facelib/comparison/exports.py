"""Every probe's scores: from a trial to the output folder. The record leaves them out."""

import base64
import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from facelib.datasets import FaceSet
from facelib.metrics import ranks
from facelib.study.tables import to_csv

#: What the scores of each test are called in the file.
PEOPLE = {"rank": "known", "unseen": "unseen"}


def pack(probes: np.ndarray, people: np.ndarray, scores: np.ndarray) -> str:
    """As text, since a trial's rows are JSON."""
    np.savez(stream := io.BytesIO(), probes=probes, people=people.astype(str), scores=scores)
    return base64.b64encode(stream.getvalue()).decode()


def scores_csv(rows: pd.DataFrame, faces: FaceSet) -> str:
    """A line for each probe of each method, split and test, with a column of scores for each person."""
    return to_csv(pd.concat(_tables(rows.dropna(subset="_scores"), faces)))


def _tables(rows: pd.DataFrame, faces: FaceSet) -> Iterator[pd.DataFrame]:
    for row in rows.to_dict("records"):
        with np.load(io.BytesIO(base64.b64decode(row["_scores"]))) as stored:
            probes, people, scores = stored["probes"], stored["people"], stored["scores"]
        about: dict[str, Any] = {
            "method": row["method"],
            "people": PEOPLE[row["test"]],
            "repeat": row["repeat"],
            "row": probes,
            "file": "" if faces.files is None else faces.files[probes],
            "person": faces.labels[probes],
            "predicted": people[scores.argmax(1)],
            "rank": ranks(scores, faces.labels[probes], people),
        }
        yield pd.concat([pd.DataFrame(about), pd.DataFrame(scores, columns=people).add_prefix("score ")], axis=1)
