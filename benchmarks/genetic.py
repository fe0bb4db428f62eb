"""The two-GA paper's features and BP networks."""

import warnings
from itertools import pairwise

import numpy as np
from sklearn.decomposition import FastICA
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from benchmarks.data import faces
from benchmarks.harness import Job, Peer, floor
from facelib.genetic import BPClassifier, GeneticBPClassifier, IndependentFaces

EPOCHS = 200


def epochs(X, y, hidden, goal):
    """Both sides run full-batch descent with momentum. Their losses differ, so only the epochs are compared."""
    ours = BPClassifier(hidden, "traingdm", EPOCHS, goal=0, random_state=0)
    peer = MLPClassifier(hidden, "tanh", solver="sgd", alpha=0, batch_size=len(X), max_iter=EPOCHS, random_state=0)
    peer.set_params(shuffle=False, nesterovs_momentum=False, n_iter_no_change=EPOCHS)
    sizes = [X.shape[1], *hidden, len(set(y))]
    units = [np.ones((len(X), size), np.float32) for size in sizes]
    layers = [(a, np.ones((a.shape[1], b.shape[1]), np.float32), b) for a, b in pairwise(units)]
    factors = [pair for a, w, b in layers for pair in ((a, w), (a.T, b))] + [(b, w.T) for _, w, b in layers[1:]]
    products = [(left, right, left @ right) for left, right in factors]
    peers = [
        Peer("MLPClassifier", lambda: peer.fit(X, y).n_iter_, int.__eq__, goal),
        Peer("MLPClassifier, float32", lambda: peer.fit(X.astype(np.float32), y).n_iter_, int.__eq__),
        floor(lambda: [np.matmul(*product) for product in products], EPOCHS),
    ]
    size = f"{EPOCHS} epochs on {len(X):,} faces of {sizes[-1]} people"
    return Job(f"BPClassifier.fit, hidden {hidden}", size, lambda: ours.fit(X, y).n_iter_, peers)


def jobs(scale):
    warnings.simplefilter("ignore", ConvergenceWarning)
    train, test = faces(scale)
    pixels, y, new, size = train.vectors, train.labels, test.vectors, f"{len(train):,} faces"
    ica = IndependentFaces(random_state=0).fit(pixels)

    def same_span(ours, theirs):
        return np.allclose(theirs.components_ @ ours.components_.T @ ours.components_, theirs.components_, atol=1e-6)

    peer = Peer("scikit-learn's FastICA", lambda: FastICA(35, max_iter=1000, random_state=0).fit(pixels), same_span)
    yield Job("IndependentFaces.fit", size, lambda: ica.fit(pixels), [peer])
    yield Job("IndependentFaces.transform", size, lambda: ica.transform(new), [floor(lambda: new @ ica.components_.T)])

    X = ica.transform(pixels)
    X /= X.std()
    for hidden in [(60,), (10,), (41, 36), (100, 100, 100)] if scale == 1 else [(60,)]:
        yield epochs(X, y, hidden, goal=6 if scale == 1 else 2)
    network = BPClassifier(60, max_iter=1).fit(X, y)
    products = floor(lambda: X @ network.coefs_[0] @ network.coefs_[1])
    yield Job("BPClassifier.predict", size, lambda: network.predict(X), [products])
    search = GeneticBPClassifier(6, 1, epoch_range=(100, 100), random_state=0)
    yield Job("GeneticBPClassifier.fit", f"{size}, 6 networks, 1 generation, 100 epochs", lambda: search.fit(X, y))
