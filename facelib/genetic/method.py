"""Zeng and Jiang's whole method."""

from typing import Any

from sklearn.pipeline import Pipeline

from facelib.genetic.features import IndependentFaces
from facelib.genetic.search import GeneticBPClassifier


def ica_genetic_bp(n_components: int = 35, random_state: int | None = None, **search: Any) -> Pipeline:
    """PCA and FastICA, then the network that two GAs tune. The steps are named ``ica`` and ``bp``.

    ``search`` goes to ``GeneticBPClassifier``, which takes its fitness from the training faces alone.
    """
    return Pipeline(
        [
            ("ica", IndependentFaces(n_components, random_state=random_state)),
            ("bp", GeneticBPClassifier(random_state=random_state, **search)),
        ]
    )
