"""Sparse coding: orthogonal matching pursuit, K-SVD, and sparse representation classification."""

from facelib.sparse.ksvd import KSVD
from facelib.sparse.lasso import lasso
from facelib.sparse.method import ksvd_lda_rbf
from facelib.sparse.pursuit import omp
from facelib.sparse.src import SRCClassifier

__all__ = ["KSVD", "SRCClassifier", "ksvd_lda_rbf", "lasso", "omp"]
