"""Qi, Wang and Wu's whole method."""

from sklearn.pipeline import Pipeline

from facelib.lda import RegularisedLDA
from facelib.rbf import RBFClassifier
from facelib.sparse.ksvd import KSVD


def ksvd_lda_rbf(
    n_components: int | float = 0.5, n_nonzero_coefs: int = 12, random_state: int | None = None
) -> Pipeline:
    """K-SVD codes, then LDA, then the RBF network. The steps are named ``ksvd``, ``lda`` and ``rbf``."""
    return Pipeline(
        [
            ("ksvd", KSVD(n_components, n_nonzero_coefs, random_state=random_state)),
            ("lda", RegularisedLDA()),
            ("rbf", RBFClassifier(random_state=random_state)),
        ]
    )
