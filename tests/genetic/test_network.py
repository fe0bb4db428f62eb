import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

from facelib.errors import InputError
from facelib.genetic import BPClassifier, GeneticBPClassifier, IndependentFaces
from facelib.genetic.network import DivergedError
from facelib.genetic.solvers import SOLVERS

X, Y = make_blobs(60, 5, centers=3, random_state=0)
XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array(["same", "other", "other", "same"])


@pytest.mark.filterwarnings("ignore:FastICA did not converge")
@parametrize_with_checks(
    [BPClassifier(), IndependentFaces(max_iter=20), GeneticBPClassifier(3, 1, (100, 200), (1, 1), (10, 15))]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("hidden", [8, (8, 8), (8, 8, 8)])
def test_every_solver_learns_xor(solver, hidden):
    network = BPClassifier(hidden, solver, 20000, 0.001, 0.2, "linear", "minmax", random_state=0).fit(*XOR)
    assert network.predict(XOR[0]).tolist() == XOR[1].tolist()
    assert network.loss_ <= 0.001


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("output", ["linear", "logistic"])
def test_training_stops_at_the_first_epoch_that_meets_the_goal(solver, output):
    network = BPClassifier(10, solver, 5000, goal=0.05, output=output, random_state=0).fit(X, Y)
    assert np.mean((network.decision_function(X) - np.eye(3)[Y]) ** 2) == pytest.approx(network.loss_, rel=1e-3)
    epochs = network.n_iter_
    assert network.loss_ <= 0.05 < network.set_params(max_iter=epochs - 1).fit(X, Y).loss_
    assert network.n_iter_ == epochs - 1


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_goal_that_cannot_be_met_leaves_the_best_constant(solver):
    network = BPClassifier(3, solver, 5000, goal=0, output="linear", random_state=0).fit(np.ones((4, 2)), [0, 1, 1, 1])
    assert network.loss_ == pytest.approx(0.25 * 0.75, rel=0.1)  # traingdx never settles


@pytest.mark.parametrize(("scaling", "factor"), [("joint", 1e6), ("minmax", [1e6, 1, 1e-6, 3, 5])])
def test_scaling_makes_the_inputs_units_irrelevant(scaling, factor):
    network = BPClassifier(10, max_iter=30, scaling=scaling, random_state=0)
    moved = (X + 100) * factor
    expected = network.fit(X, Y).decision_function(X)
    np.testing.assert_allclose(network.fit(moved, Y).decision_function(moved), expected, atol=1e-5)


def test_divergence_is_an_error_that_names_the_remedy():
    with pytest.raises(DivergedError, match="learning_rate_init"):
        BPClassifier(solver="traingd", learning_rate_init=100, output="linear").fit(X, Y)


@pytest.mark.parametrize(
    ("model", "setting", "value"),
    [
        (BPClassifier, "hidden_layer_sizes", (5, 5, 5, 5)),
        (BPClassifier, "hidden_layer_sizes", ()),
        (BPClassifier, "hidden_layer_sizes", (5, 0)),
        (BPClassifier, "solver", "trainlm"),
        (BPClassifier, "max_iter", 0),
        (BPClassifier, "goal", -1),
        (BPClassifier, "output", "softmax"),
        (GeneticBPClassifier, "population_size", 0),
        (GeneticBPClassifier, "population_size", 2.5),
        (GeneticBPClassifier, "n_generations", -1),
        (GeneticBPClassifier, "layer_range", (1, 4)),
        (GeneticBPClassifier, "width_range", (20, 10)),
        (GeneticBPClassifier, "epoch_range", None),
        (GeneticBPClassifier, "scaling", "standard"),
        (IndependentFaces, "architecture", 3),
    ],
)
def test_an_impossible_setting_is_named(model, setting, value):
    with pytest.raises(InputError, match=setting):
        model(**{setting: value}).fit(X, Y)


def test_starting_weights_of_the_wrong_shape_are_refused():
    with pytest.raises(InputError, match="initial_weights"):
        BPClassifier(4).fit(X, Y, [np.ones((5, 4)), np.ones(4), np.ones((4, 3)), np.ones(1)])
