"""The K-SVD paper's methods, on faces of 37x30 pixels."""

import numpy as np
from scipy.linalg import eigh
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import orthogonal_mp_gram
from sklearn.preprocessing import normalize

from benchmarks.data import close, faces
from benchmarks.harness import Job, Peer, floor
from facelib.datasets import load
from facelib.lda import RegularisedLDA
from facelib.rbf import RBFClassifier
from facelib.sparse import KSVD, SRCClassifier, lasso, omp

T, ALPHA = 12, 0.003


def spams():
    import spams

    return spams


def pursuit(name, X, atoms):
    def scikit_learn():
        return orthogonal_mp_gram(atoms @ atoms.T, atoms @ X.T, n_nonzero_coefs=T).T

    def as_near(ours, theirs):  # SPAMS picks atoms by another rule
        return np.isclose(np.linalg.norm(X - ours @ atoms), np.linalg.norm(X - theirs.T @ atoms), rtol=0.15)

    peers = [
        Peer("SPAMS", lambda: spams().omp(X.T, atoms.T, L=T, numThreads=1), as_near),
        Peer("scikit-learn", scikit_learn, close),
        floor(lambda: (atoms @ atoms.T, X @ atoms.T)),
    ]
    return Job(name, f"{len(X):,} samples, {len(atoms):,} atoms", lambda: omp(X, atoms, T), peers)


def learning(name, X, n_atoms, goal=2):
    start = normalize(np.random.default_rng(0).permutation(X)[:n_atoms])
    shared = {"n_components": n_atoms, "n_nonzero_coefs": T, "max_iter": 10, "dict_init": start}

    def dictlearn(algorithm):
        from dictlearn import DictionaryLearning

        return DictionaryLearning(fit_algorithm=algorithm, random_state=0, **shared).fit(X)

    def no_worse(*models):
        ours, theirs = (np.linalg.norm(X - omp(X, m.components_, T) @ m.components_) for m in models)
        return ours <= 1.01 * theirs

    peers = [
        Peer("dictlearn, exact", lambda: dictlearn("ksvd"), no_worse, goal),
        Peer("dictlearn, approximate", lambda: dictlearn("aksvd"), no_worse),
    ]
    return Job(name, f"{len(X):,} samples, {n_atoms:,} atoms", lambda: KSVD(**shared).fit(X), peers)


def discriminants(X, y):
    def scipy():
        _, person = np.unique(y, return_inverse=True)
        means = np.array([X[person == k].mean(0) for k in range(person.max() + 1)])
        within = np.cov((X - means[person]).T, bias=True)
        shrunk = (within + within.diagonal().mean() * np.eye(len(within))) / 2
        kept = len(within) - len(means) + 1, len(within) - 1
        return eigh(np.cov(means[person].T, bias=True), shrunk, subset_by_index=kept)[1].T[::-1]

    peers = [
        Peer("SciPy's eigh", scipy, lambda ours, theirs: close(np.abs(ours.components_), np.abs(theirs))),
        Peer("scikit-learn, with no shrinkage", lambda: LinearDiscriminantAnalysis().fit(X, y)),
    ]
    return Job("RegularisedLDA.fit", f"{len(X):,} faces", lambda: RegularisedLDA().fit(X, y), peers)


def jobs(scale):
    train, test = faces(scale)
    X, y, new = train.vectors, train.labels, test.vectors
    size, atoms, probes = f"{len(X):,} faces", normalize(X), normalize(new)
    yield pursuit("omp on faces", new, atoms)
    yield learning("KSVD.fit on faces", X, len(X) // 2, goal=10 if scale == 1 else 2)
    coder = KSVD(max_iter=1, random_state=0).fit(X)
    yield Job("KSVD.transform", size, lambda: coder.transform(new), [floor(lambda: new @ coder.components_.T)])
    if scale == 1:
        patches = load("orl").images[:25, :, :88].reshape(25, 14, 8, 11, 8).swapaxes(2, 3).reshape(-1, 64) / 255
        yield pursuit("omp on 8x8 patches", patches, normalize(np.random.default_rng(0).normal(size=(256, 64))))
        yield learning("KSVD.fit on 8x8 patches", patches, 128)

    peer = Peer(
        "SPAMS",
        lambda: spams().lasso(probes.T, atoms.T, lambda1=ALPHA, numThreads=1),
        lambda ours, theirs: close(ours @ atoms, theirs.T @ atoms),
    )
    yield Job("lasso", f"{size}, as many atoms", lambda: lasso(probes, atoms, ALPHA), [peer])
    src = SRCClassifier(ALPHA).fit(X, y)
    yield Job("SRCClassifier.fit", size, lambda: src.fit(X, y), [floor(lambda: atoms @ atoms.T)])
    yield Job("SRCClassifier.predict", size, lambda: src.predict(new))

    yield discriminants(X, y)
    lda = RegularisedLDA().fit(X, y)
    yield Job("RegularisedLDA.transform", size, lambda: lda.transform(new), [floor(lambda: new @ lda.components_.T)])
    Z, rbf = lda.transform(X), RBFClassifier(n_generations=0, max_iter=None)
    centres, _, weights = rbf.fit(Z, y).network_
    size += f" of {len(centres)} people"

    def products():
        return Z @ centres.T @ weights

    fit = RBFClassifier(random_state=0).fit
    # 330 networks in the genetic algorithm, and the products of 4.5 more in each of 10 gradient steps.
    yield Job("RBFClassifier.fit", size, lambda: fit(Z, y), [floor(products, 330 + 45)])
    yield Job("RBFClassifier.predict", size, lambda: rbf.predict(Z), [floor(products)])
