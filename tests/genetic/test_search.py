import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV

from facelib.datasets import folds, split
from facelib.errors import InputError
from facelib.genetic import BPClassifier, GeneticBPClassifier, ica_genetic_bp
from facelib.genetic.network import DivergedError
from facelib.genetic.search import hold_out

POINTS, LABELS = make_blobs(160, 4, centers=4, cluster_std=6, random_state=0)
X, Y, NEW, NEW_Y = POINTS[:80], LABELS[:80], POINTS[80:], LABELS[80:]


def small(**settings):
    return GeneticBPClassifier(8, 3, (20, 60), width_range=(3, 12), random_state=0).set_params(**settings)


@pytest.fixture
def fits(monkeypatch):
    """Every training of a network, as (network, rows, starting weights)."""
    calls, fit = [], BPClassifier.fit
    monkeypatch.setattr(BPClassifier, "fit", lambda *args: calls.append((args[0], args[1], args[3])) or fit(*args))
    return calls


def test_fitness_comes_from_held_out_training_rows_and_the_winner_trains_on_all(fits):
    search = small().fit(X, Y)
    seen = fits[0][1]
    held = ~np.isin(X[:, 0], seen[:, 0])
    assert held.sum() == sum(round(0.2 * n) for n in np.bincount(Y))
    scores = [network.score(X[held], Y[held]) for network, rows, _ in fits if np.array_equal(rows, seen)]
    first, second = search.history_[3], search.history_[-1]
    assert len(scores) == first.n_trained + second.n_trained
    assert (first.best_fitness, search.best_score_) == (max(scores[: first.n_trained]), max(scores[first.n_trained :]))
    assert [len(rows) for network, rows, _ in fits if network is search.best_estimator_] == [len(X)]


def test_no_individual_is_trained_twice(fits):
    small(n_generations=8).fit(X, Y)
    scored = [(repr(network), *(part.tobytes() for part in start)) for network, rows, start in fits if len(rows) < 80]
    assert len(set(scored)) == len(scored) > 16


def test_structures_share_their_starting_weights_and_the_second_ga_keeps_the_best_structure(fits):
    search = small(n_generations=0).fit(X, Y)
    scored = [(network, start) for network, rows, start in fits if len(rows) < 80]
    assert len({(start[0][2, 1], start[-2][1, 2], start[-1][3]) for _, start in scored[:8]}) == 1
    assert len({start[0][2, 1] for _, start in scored[8:]}) == 8
    assert {repr(network) for network, _ in scored[8:]} == {repr(search.history_[0].network)}


def test_the_papers_protocol_reports_its_own_fitness():
    search = small().fit(X, Y, NEW, NEW_Y)
    assert [step.best_fitness for step in search.history_] == [s.network.score(NEW, NEW_Y) for s in search.history_]
    assert search.score(NEW, NEW_Y) == search.best_score_


def test_shuffled_test_labels_change_the_network_only_if_they_are_passed_in():
    def outputs(*scored_on):
        return small().fit(X, Y, *scored_on).decision_function(NEW)

    before = outputs()
    assert not np.array_equal(outputs(NEW, NEW_Y), outputs(NEW, np.random.default_rng(0).permutation(NEW_Y)))
    assert np.array_equal(outputs(), before)


def test_no_generations_is_a_random_search_of_the_given_sizes():
    search = small(population_size=(5, 9), n_generations=0).fit(X, Y)
    assert [(step.stage, step.n_trained) for step in search.history_] == [("structure", 5), ("weights", 9)]


def test_a_network_that_diverges_scores_zero_and_the_search_goes_on(fits):
    search = small(population_size=12, n_generations=0, learning_rate_init=1e6, output="linear").fit(X, Y, NEW, NEW_Y)
    scores = [network.score(NEW, NEW_Y) if hasattr(network, "coefs_") else 0 for network, _, _ in fits[:12]]
    assert 0 in scores
    assert search.history_[0].mean_fitness == pytest.approx(np.mean(scores))
    assert search.best_score_ > 0.5


def test_it_is_an_error_if_every_network_diverges():
    with pytest.raises(DivergedError, match="fittest"), np.errstate(over="ignore"):
        small(scaling=None).fit(X * 1e300, Y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((X, Y, NEW), "both"), ((X, Y, NEW, NEW_Y.astype(str)), "none of the classes"), ((X[:2], [0, 1]), "1 sample")],
)
def test_nothing_to_score_on_is_an_error(arguments, message):
    with pytest.raises(InputError, match=message):
        small().fit(*arguments)


@given(st.lists(st.integers(0, 29), min_size=0, max_size=40), st.floats(0.01, 1))
def test_holding_out_keeps_every_class_in_training_and_copies_together(values, fraction):
    rows = np.array([0, 1, *values])
    held = hold_out(rows[:, None], rows // 6, fraction, np.random.default_rng(0))
    assert set(rows[~held] // 6) == set(rows // 6)
    assert set(rows[held] // 6) == {label for label in rows // 6 if len(set(rows[rows // 6 == label])) > 1}
    assert not set(rows[held]) & set(rows[~held])


@pytest.mark.filterwarnings("ignore:FastICA did not converge")
def test_the_whole_method_recognises_faces_in_a_grid_search(orl):
    train, test = (orl[:100][rows] for rows in split(orl[:100], 5, 0))
    method = ica_genetic_bp(random_state=0, population_size=4, n_generations=1, epoch_range=(100, 300))
    grid = GridSearchCV(method, {"ica__n_components": [1, 15]}, cv=folds(train, 2, 0)).fit(train.vectors, train.labels)
    assert grid.best_params_ == {"ica__n_components": 15}
    assert grid.score(test.vectors, test.labels) > 0.85


def test_the_operators_load_no_compiler_and_the_estimators_no_torch():
    code = """
import sys, facelib.genetic.operators
assert "numba" not in sys.modules
from facelib.genetic import *
assert "numba" in sys.modules and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
