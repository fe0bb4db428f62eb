"""K-SVD dictionary learning, with the exact atom update."""

from typing import Any, Self

import numpy as np
from numba import njit
from scipy.linalg import qr
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import validate_data

from facelib.checks import check_count, check_positive, new_data
from facelib.errors import InputError
from facelib.sparse.lasso import homotopy
from facelib.sparse.pursuit import batch_omp


@njit(cache=True, fastmath=True)
def _leading_eigenvector(matrix: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """Power iteration from a good guess, where its answer can be proved the leading one; or else LAPACK."""
    vector = guess / np.sqrt(guess @ guess)
    for _ in range(100):
        image = matrix @ vector
        value = np.sqrt(image @ image)
        if value == 0:
            break
        change = 0.0
        for i in range(len(vector)):
            change += (image[i] / value - vector[i]) ** 2
            vector[i] = image[i] / value
        if change < 1e-24:
            # The squared eigenvalues sum to the squared entries, so one with over half of that is the largest.
            if 2 * value**2 > matrix.ravel() @ matrix.ravel():
                return vector
            break
    return np.linalg.eigh(matrix)[1][:, -1].copy()


@njit(cache=True, fastmath=True)
def update_atoms(atoms: np.ndarray, codes: np.ndarray, residual: np.ndarray) -> None:
    """Refit each atom and its coefficients, in place, as the leading singular pair of what it must explain."""
    n_features = atoms.shape[1]
    for k in range(len(atoms)):
        users = np.flatnonzero(codes[:, k])
        if len(users) == 0:
            continue
        weights = np.empty(len(users))
        share = np.empty((len(users), n_features))  # the users' residual without this atom
        for i, user in enumerate(users):
            weights[i] = codes[user, k]
            for j in range(n_features):
                share[i, j] = residual[user, j] + weights[i] * atoms[k, j]
        if len(users) < n_features:
            atom = _leading_eigenvector(share @ share.T, weights) @ share
        else:
            atom = _leading_eigenvector(share.T @ share, atoms[k])
        length = np.sqrt(atom @ atom)
        if length > 0:
            sign = 1.0 if atom @ atoms[k] >= 0 else -1.0
            for j in range(n_features):
                atoms[k, j] = sign * atom[j] / length
        weights = share @ atoms[k]
        for i, user in enumerate(users):
            codes[user, k] = weights[i]
            for j in range(n_features):
                residual[user, j] = share[i, j] - weights[i] * atoms[k, j]


def ksvd(X: np.ndarray, atoms: np.ndarray, n_nonzero: int, n_iter: int) -> tuple[np.ndarray, np.ndarray]:
    """Improve unit ``atoms``. Gives them back, with the root-mean-square error after each iteration."""
    atoms, errors = atoms.copy(), np.empty(n_iter)
    exact = 1e-20 * np.square(X).sum(1)
    for iteration in range(n_iter):
        codes = batch_omp(atoms @ atoms.T, X @ atoms.T, n_nonzero)
        residual = X - codes @ atoms
        update_atoms(atoms, codes, residual)
        misfit = np.square(residual).sum(1)
        errors[iteration] = np.sqrt(misfit.sum() / X.size)
        # Atoms that no sample uses become the samples that are fitted worst.
        worst = np.argsort(-misfit, kind="stable")
        for dead, sample in zip(np.flatnonzero(~codes.any(0)), worst[(misfit > exact)[worst]], strict=False):
            atoms[dead] = X[sample] / np.linalg.norm(X[sample])
    return atoms, errors


class KSVD(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learn a dictionary by K-SVD, and turn samples into their OMP codes.

    Args:
        n_components: the number of atoms; or, as a float, that many times the training samples.
        n_nonzero_coefs: the most atoms in one code.
        max_iter: rounds of coding and updating. All are run, since the error need not fall in each.
        dict_init: the starting atoms, as rows. By default random training samples, and then random directions.
        transform_alpha: if given, ``transform`` codes by l1 with this penalty, and not by OMP.
        random_state: picks the starting atoms.

    Attributes:
        components_: the atoms, as unit rows.
        errors_: the root-mean-square error of a training value after each iteration.
    """

    def __init__(
        self,
        n_components: int | float = 0.5,
        n_nonzero_coefs: int = 12,
        max_iter: int = 10,
        dict_init: np.ndarray | None = None,
        transform_alpha: float | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_nonzero_coefs = n_nonzero_coefs
        self.max_iter = max_iter
        self.dict_init = dict_init
        self.transform_alpha = transform_alpha
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, dtype=np.float64, order="C")
        check_count("n_nonzero_coefs", self.n_nonzero_coefs)
        check_count("max_iter", self.max_iter)
        if self.transform_alpha is not None:
            check_positive("transform_alpha", self.transform_alpha)
        atoms = self._start(X)
        # Atoms that start in the span of the samples never leave it, so work there if it is much the smaller space.
        basis = _span(X, atoms) if 2 * len(X) < X.shape[1] else None
        if basis is None:
            self.components_, self.errors_ = ksvd(X, atoms, self.n_nonzero_coefs, self.max_iter)
        else:
            atoms, errors = ksvd(X @ basis, atoms @ basis, self.n_nonzero_coefs, self.max_iter)
            self.components_, self.errors_ = atoms @ basis.T, errors * np.sqrt(basis.shape[1] / X.shape[1])
        self._gram = self.components_ @ self.components_.T
        self.n_iter_, self._n_features_out = self.max_iter, len(atoms)
        return self

    def transform(self, X: Any) -> np.ndarray:
        correlations = new_data(self, X) @ self.components_.T
        if self.transform_alpha is not None:
            return homotopy(self._gram, correlations, float(self.transform_alpha))
        return batch_omp(self._gram, correlations, self.n_nonzero_coefs)

    def inverse_transform(self, codes: Any) -> np.ndarray:
        return check_array(codes) @ self.components_

    def _start(self, X: np.ndarray) -> np.ndarray:
        if self.dict_init is not None:
            atoms = check_array(self.dict_init, dtype=np.float64, order="C")
            if atoms.shape[1] != X.shape[1]:
                raise InputError(f"dict_init has atoms of {atoms.shape[1]} values, and the samples have {X.shape[1]}.")
            return normalize(atoms)
        if isinstance(self.n_components, float):
            check_positive("n_components, as a multiple of the samples,", self.n_components, 10)
            n_atoms = max(1, round(self.n_components * len(X)))
        else:
            check_count("n_components", n_atoms := self.n_components)
        rng = check_random_state(self.random_state)
        samples = X[rng.permutation(np.flatnonzero(X.any(1)))[:n_atoms]]
        return normalize(np.vstack([samples, rng.standard_normal((n_atoms - len(samples), X.shape[1]))]))


def _span(X: np.ndarray, atoms: np.ndarray) -> np.ndarray | None:
    """Orthonormal columns that span the samples; None if the atoms lie outside them."""
    basis = qr(X.T, mode="economic", check_finite=False)[0]
    inside = np.allclose(np.square(atoms @ basis).sum(1), 1, rtol=0, atol=1e-13)
    return basis if inside else None
