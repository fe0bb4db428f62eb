import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from facelib.genetic.binary import decode, evolve
from facelib.rbf import Network, RBFClassifier, gradients, least_squares, outputs, squared_error


def problem(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(30) % 3
    network = Network(rng.normal(size=(3, 4)), rng.uniform(1, 3, 3), rng.normal(size=(3, 3)))
    return rng.normal(size=(30, 4)) + y[:, None], y, network


def test_outputs_follow_the_formula():
    X, _, network = problem(0)
    expected = [sum(w * np.exp(-np.sum((x - c) ** 2) / s**2) for c, s, w in zip(*network, strict=True)) for x in X]
    assert_allclose(outputs(X, network), expected)


def test_gradients_match_finite_differences():
    X, y, network = problem(1)
    targets = np.eye(3)[y]

    def error(flat):
        return squared_error(X, targets, Network(flat[:12].reshape(3, 4), flat[12:], network.weights))

    expected = approx_fprime(np.append(network.centres, network.widths), error, 1e-7)
    assert_allclose(np.append(*gradients(X, targets, network)), expected, rtol=1e-4, atol=1e-4)


def test_weights_are_the_least_squares_solution():
    X, y, (centres, widths, _) = problem(2)
    hidden = outputs(X, Network(centres, widths, np.eye(3)))
    expected = np.linalg.lstsq(hidden, np.eye(3)[y])[0]
    assert_allclose(least_squares(X, np.eye(3)[y], centres, widths).weights, expected, rtol=1e-6)


@given(st.integers(0, 999))
def test_each_stage_of_refinement_lowers_the_error(seed):
    X, y, _ = problem(seed)
    errors = [RBFClassifier(n_generations=2, max_iter=n, random_state=0).fit(X, y).error_ for n in (None, 0, 1, 5)]
    assert (np.diff(errors) < 0).all()


def test_the_seed_decides_the_network():
    X, y, _ = problem(3)
    first, again, other = (RBFClassifier(random_state=seed).fit(X, y).error_ for seed in (0, 0, 1))
    assert first == again != other


def test_ten_bits_span_the_range():
    bits = np.array([[int(bit) for bit in f"{0:010b}{1023:010b}{682:010b}"]], bool)
    assert_allclose(decode(bits), [[-1, 1, 1 / 3]], atol=1e-6)


@pytest.mark.parametrize(("crossover", "mutation"), [(0.8, 0), (0, 0.02)])
def test_either_operator_climbs_toward_a_planted_optimum(crossover, mutation):
    def fitness(values):
        return 1 / (1e-3 + np.sum((values - np.linspace(-0.5, 0.5, 6)) ** 2))

    best, history = evolve(fitness, 6, 100, 60, crossover, mutation, np.random.default_rng(0))
    assert history[-1] == fitness(best) > 3 * history[0]
    assert (np.diff(history) >= 0).all()
