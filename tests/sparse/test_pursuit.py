import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import orthogonal_mp_gram
from sklearn.preprocessing import normalize

from facelib.errors import InputError
from facelib.sparse import omp


def test_codes_of_faces_equal_scikit_learns(orl):
    X, atoms = orl.vectors[::2], normalize(orl.vectors[1::2])
    expected = orthogonal_mp_gram(atoms @ atoms.T, atoms @ X.T, n_nonzero_coefs=12).T
    assert_allclose(omp(X, atoms, 12), expected, atol=1e-9)


def test_recovers_a_planted_code_and_stops_there():
    atoms = np.random.default_rng(0).normal(size=(120, 80))
    code = np.zeros((1, 120))
    code[0, [3, 50, 99]] = 2, -1, 0.5
    found = omp(code @ atoms, atoms, 10)
    assert_allclose(found, code, atol=1e-10)
    assert np.count_nonzero(found) == 3


def test_a_long_atom_has_no_advantage():
    assert_allclose(omp([[1, 2]], np.diag([10, 1]), 1), [[0, 2]])


def test_zero_signals_zero_atoms_and_repeated_atoms():
    atoms = np.array([[1.0, 1, 0], [1, 1, 0], [0, 0, 0], [2, 2, 0]])
    assert_allclose(omp([[0, 0, 0], [3, 1, 5]], atoms, 9) @ atoms, [[0, 0, 0], [2, 2, 0]])


@given(st.integers(0, 999), st.integers(1, 12), st.integers(1, 15), st.integers(1, 20))
def test_residual_is_orthogonal_to_the_chosen_atoms(seed, n_features, n_atoms, n_nonzero):
    rng = np.random.default_rng(seed)
    X, atoms = rng.normal(size=(4, n_features)), rng.normal(size=(n_atoms, n_features))
    codes = omp(X, atoms, n_nonzero)
    assert np.count_nonzero(codes, axis=1).max() <= min(n_nonzero, n_features)
    assert_allclose(((X - codes @ atoms) @ atoms.T)[codes != 0], 0, atol=1e-8)


@pytest.mark.parametrize(
    ("X", "n", "cause"), [([[1, 2, 3]], 1, "shapes"), ([[np.nan, 1]], 1, "NaN"), ([[1, 2]], 0, "n_nonzero")]
)
def test_bad_input_is_named(X, n, cause):
    with pytest.raises(InputError, match=cause):
        omp(X, np.eye(2), n)
