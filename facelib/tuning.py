"""Choosing a pipeline's settings by cross-validation."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline


def best_settings(
    pipeline: Pipeline,
    grid: Mapping[str, Sequence[Any]],
    X: np.ndarray,
    y: np.ndarray,
    cv: Iterable[tuple[np.ndarray, np.ndarray]],
) -> dict[str, Any]:
    """The point of the grid (``{"step__name": values}``) with the most right answers; of equals, the first.

    It does the work of ``GridSearchCV``, but fits a step once for all the settings of the steps after it.
    """
    right: Any = 0
    for train, test in cv:
        answers = list(_answers(pipeline.steps, grid, X[train], y[train], X[test]))
        right = right + np.array([(predicted == y[test]).sum() for _, predicted in answers])
    return answers[right.argmax()][0]


def _answers(
    steps: Sequence[tuple[str, Any]], grid: Mapping[str, Sequence[Any]], X: np.ndarray, y: np.ndarray, new: np.ndarray
) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    (name, step), *later = steps
    for point in ParameterGrid({key: values for key, values in grid.items() if key.startswith(f"{name}__")}):
        model = clone(step).set_params(**{key.removeprefix(f"{name}__"): value for key, value in point.items()})
        if later:
            for rest, predicted in _answers(later, grid, model.fit_transform(X, y), y, model.transform(new)):
                yield point | rest, predicted
        else:
            yield point, model.fit(X, y).predict(new)
