import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

from facelib.errors import InputError
from facelib.genetic import IndependentFaces

RNG = np.random.default_rng(0)
SOURCES, MIXING = RNG.laplace(size=(4, 3000)), RNG.normal(size=(30, 4))


def recovered(found):
    """Each source's best correlation with anything found."""
    return np.abs(np.corrcoef(SOURCES, found)[:4, 4:]).max(axis=1)


def test_architecture_one_recovers_planted_basis_images():
    ica = IndependentFaces(4, random_state=0).fit(MIXING @ SOURCES)
    assert recovered(ica.pca_.components_[:4]).min() < 0.9
    assert recovered(ica.components_).min() > 0.99


def test_architecture_two_recovers_planted_features():
    features = IndependentFaces(4, architecture=2, random_state=0).fit_transform((MIXING @ SOURCES).T)
    assert recovered(features.T).min() > 0.99


def test_architecture_two_only_rotates_the_whitened_components(orl):
    X = orl[:100].vectors
    ours, whitened = IndependentFaces(8, 2, random_state=0), PCA(8, whiten=True, svd_solver="full")
    np.testing.assert_allclose(pdist(ours.fit_transform(X)), pdist(whitened.fit_transform(X)) / 0.99**0.5, rtol=1e-6)


def test_architecture_one_only_rotates_the_components(orl):
    X = orl[:100].vectors
    ours, plain = IndependentFaces(8, random_state=0), PCA(8, svd_solver="full")
    np.testing.assert_allclose(pdist(ours.fit_transform(X)), pdist(plain.fit_transform(X)), rtol=1e-6)


def test_data_of_low_rank_gives_fewer_components():
    assert IndependentFaces(random_state=0).fit_transform(MIXING @ SOURCES).shape == (30, 4)
    with pytest.raises(InputError, match="the same"):
        IndependentFaces().fit(np.ones((5, 9)))


def test_faces_that_differ_in_brightness_alone_keep_that_difference():
    features = IndependentFaces(random_state=0).fit_transform(np.outer([0, 1, 2], np.ones(9)))
    np.testing.assert_allclose(np.abs(features), [[3], [0], [3]], atol=1e-9)
