import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import orthogonal_mp
from sklearn.preprocessing import normalize

from facelib.sparse import KSVD, lasso, omp
from facelib.sparse.ksvd import _leading_eigenvector, update_atoms


def textbook(X, atoms, n_nonzero, n_iter):
    atoms, errors = atoms.copy(), []
    for _ in range(n_iter):
        codes = orthogonal_mp(atoms.T, X.T, n_nonzero_coefs=n_nonzero).T
        for k in range(len(atoms)):
            users = codes[:, k] != 0
            codes[users, k] = 0
            u, s, vt = np.linalg.svd(X[users] - codes[users] @ atoms, full_matrices=False)
            atoms[k], codes[users, k] = vt[0], s[0] * u[:, 0]
        errors.append(np.sqrt(np.mean((X - codes @ atoms) ** 2)))
    return atoms, errors


@pytest.mark.parametrize("mean", [0, 5])  # with a large mean, as in faces, one direction dominates
@pytest.mark.parametrize("shape", [(30, 100), (200, 10)])
def test_equals_the_textbook_loop(shape, mean):
    rng = np.random.default_rng(0)
    X = rng.normal(mean, size=shape)
    start = normalize(rng.dirichlet(np.full(len(X), 0.1), 8) @ X)
    atoms, errors = textbook(X, start, 3, 4)
    model = KSVD(n_nonzero_coefs=3, max_iter=4, dict_init=start).fit(X)
    assert_allclose(model.errors_, errors)
    assert_allclose(np.abs((model.components_ * atoms).sum(1)), 1)


def test_recovers_most_of_a_planted_dictionary():
    rng = np.random.default_rng(1)
    atoms = normalize(rng.normal(size=(30, 20)))
    codes = rng.permuted(rng.normal(size=(1000, 30)) * (np.arange(30) < 3), axis=1)
    learnt = KSVD(30, 3, 40, random_state=0).fit(codes @ atoms).components_
    assert (np.abs(atoms @ learnt.T).max(1) > 0.99).mean() >= 0.8


def test_negating_the_data_changes_no_error(orl):
    X = orl.vectors[:60]
    assert_allclose(KSVD(20, 4, random_state=0).fit(X).errors_, KSVD(20, 4, random_state=0).fit(-X).errors_)


def test_a_dead_atom_is_replaced():
    X = np.array([[1.0, 0, 0], [2, 0, 0], [0, 1, 0]])
    model = KSVD(n_nonzero_coefs=1, max_iter=2, dict_init=[[1, 0, 0], [0, 0, 1]]).fit(X)
    assert_allclose(model.components_, [[1, 0, 0], [0, 1, 0]], atol=1e-12)
    assert model.errors_[0] > 0.1 > 1e-12 > model.errors_[1]


def test_an_atom_for_every_face_leaves_nothing_to_learn(orl):
    for share in 1.0, 2.0:
        model = KSVD(share, random_state=0).fit(orl.vectors[:30])
        assert model.errors_.max() < 1e-12
        assert (np.count_nonzero(model.transform(orl.vectors[:30]), axis=1) == 1).all()


def test_a_guess_on_the_wrong_eigenvector_is_not_trusted():
    assert_allclose(np.abs(_leading_eigenvector(np.diag([1.0, 3]), np.array([1.0, 0]))), [0, 1])


def test_transform_can_code_by_l1(orl):
    model = KSVD(10, transform_alpha=0.1, random_state=0).fit(orl.vectors[:30])
    assert_allclose(model.transform(orl.vectors[30:33]), lasso(orl.vectors[30:33], model.components_, 0.1))


@given(st.integers(0, 999), st.integers(2, 30), st.integers(2, 12), st.integers(1, 8))
def test_the_atom_update_never_raises_the_error(seed, n_samples, n_features, n_atoms):
    rng = np.random.default_rng(seed)
    X, atoms = rng.normal(size=(n_samples, n_features)), normalize(rng.normal(size=(n_atoms, n_features)))
    codes = omp(X, atoms, 2)
    before = np.linalg.norm(X - codes @ atoms)
    residual = update_atoms(X, atoms, codes)
    assert np.linalg.norm(residual) <= before + 1e-9
    assert_allclose(residual, X - codes @ atoms, atol=1e-9)
    assert_allclose(np.linalg.norm(atoms, axis=1), 1)
