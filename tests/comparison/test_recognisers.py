import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from facelib.comparison import BASELINES, Budget, Recogniser, recogniser
from facelib.comparison.nearest import NearestFace
from facelib.datasets import split
from facelib.errors import InputError
from facelib.metrics import negative_euclidean

CLASSICAL = ["K-SVD+LDA+RBF", "DSAE", "GA-BP", *BASELINES]


class OnlyPredicts(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.model_ = RidgeClassifier().fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


class Watcher(TransformerMixin, BaseEstimator):
    def fit(self, X, y, ages=None):
        self.seen_ = X, ages
        return self

    def transform(self, X):
        return X


def halves(orl, people, size=5):
    faces = orl[: 10 * people]
    return (faces[rows] for rows in split(faces, size, 0))


@given(st.integers(0, 999))
def test_a_person_scores_as_their_nearest_face(seed):
    rng = np.random.default_rng(seed)
    X, y, new = rng.normal(size=(12, 3)), rng.integers(4, size=12), rng.normal(size=(5, 3))
    naive = [[-min(np.linalg.norm(probe - x) for x in X[y == person]) for person in np.unique(y)] for probe in new]
    np.testing.assert_allclose(NearestFace(negative_euclidean).fit(X, y).scores(new), naive)


@pytest.mark.parametrize("people", [2, 12])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (RidgeClassifier(), RidgeClassifier()),
        (GaussianNB(), GaussianNB()),
        (OnlyPredicts(), RidgeClassifier()),
        (recogniser("pixel 1-NN").estimator, KNeighborsClassifier(1)),
        (PCA(5, svd_solver="full"), make_pipeline(PCA(5, svd_solver="full"), KNeighborsClassifier(1, metric="cosine"))),
    ],
)
def test_each_kind_of_estimator_predicts_as_it_does_in_scikit_learn(orl, ours, theirs, people):
    train, test = halves(orl, people)
    expected = theirs.fit(train.vectors, train.labels).predict(test.vectors)
    np.testing.assert_array_equal(Recogniser(ours).fit(train.images, train.labels).predict(test.images), expected)


@pytest.mark.filterwarnings("ignore:FastICA did not converge")
@pytest.mark.parametrize("name", CLASSICAL)
@pytest.mark.parametrize(("people", "size"), [(2, 1), (5, 1), (5, 2)])
def test_every_classical_method_learns_from_very_few_images(orl, name, people, size):
    train, test = halves(orl, people, size)
    model = recogniser(name, Budget(3, 1, 300), 0).fit(train.images, train.labels)
    assert model.score(test.images, test.labels) > 1.2 / people


def test_new_photographs_may_have_another_size_and_colour(orl):
    train, test = halves(orl, 6)
    model = recogniser("Shrinkage lda").fit(train.images, train.labels)
    larger = [np.dstack([image.repeat(3, 0).repeat(3, 1)] * 3) for image in test.images]
    np.testing.assert_array_equal(model.predict(larger), model.predict(test.images))


@pytest.mark.parametrize("name", ["K-SVD+LDA+RBF", "DSAE", "eigenfaces", "shrinkage LDA"])
def test_an_embedding_recognises_people_whom_it_never_saw(orl, name):
    gallery, probes = halves(orl, 5)
    model = recogniser(name, random_state=0).fit(orl.images[300::2], orl.labels[300::2])
    assert model.enrol(gallery.images, gallery.labels).score(probes.images, probes.labels) > 0.7


def test_a_classifier_cannot_enrol(orl):
    with pytest.raises(InputError, match="does not embed"):
        recogniser("RBF SVM").fit(orl.images[:20], orl.labels[:20]).enrol(orl.images[20:40], orl.labels[20:40])


def test_a_lone_image_trains_with_its_mirror_image_and_its_age_but_is_matched_alone(orl):
    images = orl.images[[0, 1, 10]]
    model = Recogniser(Watcher(), needs_pairs=True).fit(images, ["a", "a", "b"], ages=[1, 2, 3])
    X, ages = model.pipeline_[0].seen_
    np.testing.assert_array_equal(X[3], images[2, :, ::-1].ravel() / 255)
    assert ages.tolist() == [1, 2, 3, 3]
    same, mirrored = model.scores([images[2], images[2, :, ::-1]])[:, 1]
    assert mirrored < 0.999 < same


def test_the_seed_reaches_only_the_parts_that_have_none(orl):
    steps = make_pipeline(PCA(5, random_state=3), ExtraTreesClassifier(2))
    fitted = Recogniser(steps, random_state=7).fit(orl.images[:20], orl.labels[:20]).pipeline_
    assert [step.random_state for step in (*fitted, steps[1])] == [3, 7, None]


def test_the_grid_is_searched(orl):
    model = Recogniser(make_pipeline(PCA(), NearestFace()), {"pca__n_components": [1, 10]}, random_state=0)
    assert model.fit(orl.images[:60], orl.labels[:60]).chosen_ == {"pca__n_components": 10}


def test_mistakes_are_named(orl):
    faces, model = orl[:40], recogniser("pixel 1-NN")
    for images in faces.vectors, faces.images / 255, faces.images[0], np.dstack([faces.images[0]] * 3), []:
        with pytest.raises(InputError, match=r"uint8|lone image|one or more"):
            model.fit(images, faces.labels)
    with pytest.raises(InputError, match="40 images, but the labels"):
        model.fit(faces.images, faces.labels[1:])
    with pytest.raises(InputError, match="Did you mean 'eigenfaces'"):
        recogniser("eigenface")
    with pytest.raises(InputError, match=r"shape \(40, 6\), for 4 people"):
        Recogniser(SVC(decision_function_shape="ovo")).fit(faces.images, faces.labels).scores(faces.images)
