import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from sklearn.linear_model import LassoLars
from sklearn.preprocessing import normalize

from facelib.sparse import SRCClassifier, lasso


def assert_optimal(X, atoms, alpha):
    """The Karush-Kuhn-Tucker conditions, which are necessary and sufficient."""
    codes = lasso(X, atoms, alpha)
    pull = (X - codes @ atoms) @ atoms.T
    assert np.abs(pull).max() <= alpha + 1e-8
    assert_allclose(pull[codes != 0], alpha * np.sign(codes[codes != 0]), atol=1e-8)


def test_equals_scikit_learns_on_faces(orl):
    atoms, X = normalize(orl.vectors[::2]), normalize(orl.vectors[1:9:2])
    expected = LassoLars(10 / X.shape[1], fit_intercept=False).fit(atoms.T, 1e4 * X.T).coef_ / 1e4
    assert_allclose(lasso(X, atoms, 0.001), expected, atol=1e-8)
    assert_optimal(X, atoms, 0.001)


def test_a_small_penalty_gives_basis_pursuit():
    rng = np.random.default_rng(0)
    atoms, x = rng.normal(size=(30, 10)), rng.normal(size=10)
    parts = linprog(np.ones(60), A_eq=np.vstack([atoms, -atoms]).T, b_eq=x).x
    assert_allclose(lasso([x], atoms, 1e-8)[0], parts[:30] - parts[30:], atol=1e-6)


@pytest.mark.parametrize("alpha", [0.1, 1e-3, 1e-5])
def test_repeated_faces_and_a_probe_that_is_an_atom(orl, alpha):
    atoms = normalize(orl.vectors[[*range(0, 100, 2), 0, 2, 2]])
    assert_optimal(normalize(orl.vectors[:30]), atoms, alpha)


@given(st.integers(0, 999), st.integers(1, 10), st.integers(1, 25), st.floats(1e-3, 3))
def test_codes_are_optimal(seed, n_features, n_atoms, alpha):
    rng = np.random.default_rng(seed)
    assert_optimal(rng.normal(size=(5, n_features)), rng.normal(size=(n_atoms, n_features)), alpha)


def test_src_scores_are_each_persons_residual(orl):
    train, probes = orl[:50:2], normalize(orl.vectors[1:50:7])
    atoms, model = normalize(train.vectors), SRCClassifier(0.01).fit(train.vectors, train.labels)
    codes = lasso(probes, atoms, 0.01)
    residuals = [np.linalg.norm(probes - (codes * (train.labels == who)) @ atoms, axis=1) for who in model.classes_]
    assert_allclose(model.decision_function(probes), -np.transpose(residuals))
