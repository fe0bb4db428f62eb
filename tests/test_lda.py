import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import eigh, subspace_angles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from facelib.errors import InputError
from facelib.lda import RegularisedLDA


@given(st.integers(0, 999), st.sampled_from([5, 40]), st.floats(0.01, 1))
def test_solves_the_generalised_eigenproblem(seed, d, shrinkage):
    X, y = np.random.default_rng(seed).normal(size=(18, d)), np.arange(18) % 4
    means = np.array([X[y == k].mean(0) for k in y])
    within, between = np.cov((X - means).T, bias=True), np.cov(means.T, bias=True)
    shrunk = (1 - shrinkage) * within + shrinkage * np.trace(within) / d * np.eye(d)
    expected = eigh(between, shrunk)[1][:, :-4:-1].T
    assert_allclose(np.abs(RegularisedLDA(shrinkage=shrinkage).fit(X, y).components_), np.abs(expected), atol=1e-7)


def test_without_shrinkage_it_is_scikit_learns():
    X, y = np.random.default_rng(0).normal(size=(90, 6)), np.arange(90) % 3
    ours = RegularisedLDA(shrinkage=1e-10).fit(X, y).components_.T
    assert subspace_angles(ours, LinearDiscriminantAnalysis().fit(X, y).scalings_).max() < 1e-6


@pytest.mark.parametrize("X", [np.eye(6), np.repeat(np.eye(3), 2, axis=0), np.ones((6, 4))])
def test_a_singular_scatter_gives_a_finite_projection(X):
    assert np.isfinite(RegularisedLDA().fit_transform(X, [0, 0, 1, 1, 2, 2])).all()


def test_too_many_components_names_the_limit():
    with pytest.raises(InputError, match="2 at most"):
        RegularisedLDA(3).fit(np.eye(6), [0, 0, 1, 1, 2, 2])
