"""The extreme learning machine beside hpelm, on made data of the stated sizes. Needs the `peers` extra."""

import tracemalloc

import hpelm
import numpy as np
from timing import race, report

from facelib.elm import ELMClassifier

NODES, C = 1000, 100.0


def compare(n_train, n_test, goal, rounds):
    rng = np.random.default_rng(0)
    y = np.arange(n_train + n_test) % 40
    X, new = np.split(rng.normal(size=(len(y), 135)) + 0.4 * rng.normal(size=(40, 135))[y], [n_train])
    y, model = y[:n_train], ELMClassifier(NODES, C, random_state=0)

    def ours():
        return model.fit(X, y).predict(new)

    def peer(weights=None, bias=None):
        elm = hpelm.ELM(135, 40, norm=1 / C, tprint=10**6)
        elm.add_neurons(NODES, "sigm", weights, bias)
        elm.train(X, np.eye(40)[y])
        return elm.predict(new).argmax(1)

    seconds = race({"facelib": ours, "hpelm": peer}, rounds)
    report(f"ELM: fit {n_train:,} x 135 with {NODES:,} nodes, and predict {n_test:,}", seconds, {"hpelm": goal})
    tracemalloc.start()
    answers = ours()
    print(f"  our peak memory: {tracemalloc.get_traced_memory()[1] / 2**20:.0f} MiB")
    tracemalloc.stop()
    # Given our layer, negated since its sigmoid falls where ours rises, it must give our answers.
    assert (answers == peer(-model.weights_.astype(float), -model.bias_.astype(float))).all()


if __name__ == "__main__":
    compare(280, 120, goal=4, rounds=15)
    compare(20_000, 2_000, goal=1, rounds=2)
