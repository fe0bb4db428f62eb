"""One epoch of a BP network on 200 faces, beside scikit-learn's and beside its matrix products in BLAS."""

import warnings
from itertools import pairwise

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from timing import race, report

from facelib.datasets import load, split
from facelib.genetic import BPClassifier, IndependentFaces

EPOCHS = 200
SHAPES = [(60,), (10,), (100,), (41, 36), (17, 65, 33), (100, 100, 100)]
PEER, PEER_32, PRODUCTS = "MLPClassifier", "MLPClassifier, float32", "BLAS products alone"


def epoch_times(X: np.ndarray, y: np.ndarray, hidden: tuple[int, ...]) -> dict[str, float]:
    """Whole fits, set-up included, over their epochs. Both sides run full-batch descent with momentum."""
    ours = BPClassifier(hidden, "traingdm", EPOCHS, goal=0, random_state=0)
    peer = MLPClassifier(hidden, "tanh", solver="sgd", alpha=0, batch_size=len(X), max_iter=EPOCHS, random_state=0)
    peer.set_params(shuffle=False, nesterovs_momentum=False, n_iter_no_change=EPOCHS)
    sizes = [X.shape[1], *hidden, len(set(y))]
    units = [np.ones((len(X), size), np.float32) for size in sizes]
    layers = [(a, np.ones((a.shape[1], b.shape[1]), np.float32), b) for a, b in pairwise(units)]
    factors = [pair for a, w, b in layers for pair in ((a, w), (a.T, b))] + [(b, w.T) for _, w, b in layers[1:]]
    products = [(left, right, left @ right) for left, right in factors]

    seconds = race(
        {
            "facelib": lambda: ours.fit(X, y),
            PEER: lambda: peer.fit(X, y),
            PEER_32: lambda: peer.fit(X.astype(np.float32), y),
            PRODUCTS: lambda: [np.matmul(*product) for product in products * EPOCHS],
        },
        rounds=3,
    )
    assert ours.n_iter_ == peer.n_iter_ == EPOCHS
    return {name: taken / EPOCHS for name, taken in seconds.items()}


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    orl = load("orl")
    train = orl[split(orl, 5, 0).train]
    X = IndependentFaces(random_state=0).fit_transform(train.vectors)
    for hidden in SHAPES:
        shape = "-".join(map(str, [35, *hidden, 40]))
        report(f"An epoch of {shape} on 200 faces", epoch_times(X / X.std(), train.labels, hidden), {PEER: 6})


if __name__ == "__main__":
    main()
