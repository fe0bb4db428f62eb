"""OMP and K-SVD beside their peers. Needs the `peers` extra."""

import numpy as np
import spams
from dictlearn import DictionaryLearning
from sklearn.linear_model import orthogonal_mp_gram
from sklearn.preprocessing import normalize
from timing import race, report

from facelib.datasets import load
from facelib.sparse import KSVD, omp

T = 12


def error(X, atoms):
    return np.sqrt(np.mean((X - omp(X, atoms, T) @ atoms) ** 2))


def pursuit(task, X, atoms):
    def scikit_learn():
        return orthogonal_mp_gram(atoms @ atoms.T, atoms @ X.T, n_nonzero_coefs=T).T

    jobs = {
        "facelib": lambda: omp(X, atoms, T),
        "SPAMS": lambda: spams.omp(X.T, atoms.T, L=T, numThreads=1),
        "scikit-learn": scikit_learn,
        "the matrix products alone": lambda: (atoms @ atoms.T, X @ atoms.T),
    }
    report(f"OMP: {task}, {len(atoms)} atoms, {T} non-zeros", race(jobs), {"SPAMS": 2})
    gap = np.abs(omp(X, atoms, T) - scikit_learn()).max()
    print(f"  the codes differ from scikit-learn's by at most {gap:.1e}")
    assert gap < 1e-8


def learning(task, X, n_atoms):
    start = normalize(np.random.default_rng(0).permutation(X)[:n_atoms])
    shared = {"n_components": n_atoms, "n_nonzero_coefs": T, "max_iter": 10, "dict_init": start}
    models = {
        "facelib": KSVD(**shared),
        "dictlearn, exact": DictionaryLearning(fit_algorithm="ksvd", random_state=0, **shared),
        "dictlearn, approximate": DictionaryLearning(fit_algorithm="aksvd", random_state=0, **shared),
    }
    seconds = race({name: lambda model=model: model.fit(X) for name, model in models.items()}, rounds=2)
    report(f"K-SVD: {task}, {n_atoms} atoms, 10 iterations", seconds, {"dictlearn, exact": 10})
    errors = {name: error(X, model.components_) for name, model in models.items()}
    print("  error:", ", ".join(f"{name} {value:.6f}" for name, value in errors.items()))
    assert errors["facelib"] <= errors["dictlearn, exact"] * (1 + 1e-9)


if __name__ == "__main__":
    faces = load("orl", size=(37, 30)).vectors
    first, second = faces[::2].copy(), faces[1::2].copy()
    patches = load("orl").images[:25, :, :88].reshape(25, 14, 8, 11, 8).swapaxes(2, 3).reshape(-1, 64) / 255
    pursuit("200 faces", first, normalize(second))
    pursuit("3,850 patches of 8x8", patches, normalize(np.random.default_rng(0).normal(size=(256, 64))))
    learning("200 faces", first, 100)
    learning("3,850 patches of 8x8", patches, 128)
