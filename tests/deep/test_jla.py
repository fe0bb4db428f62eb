import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from facelib.deep import JLA, storage
from facelib.errors import InputError
from facelib.metrics import eer

SMALL = {"size": (32, 24), "n_people": 10, "n_pairs": 200, "random_state": 0}


@pytest.fixture(scope="module")
def model(orl):
    return JLA(**SMALL, max_iter=60).fit(orl.images[:300], orl.labels[:300])


def test_it_learns_to_tell_apart_people_whom_it_never_saw(model, orl):
    images, same = orl.images[300:], (orl.labels[300:, None] == orl.labels[300:]).ravel()
    untrained = clone(model).set_params(max_iter=1, learning_rate=1e-9).fit(orl.images[:300], orl.labels[:300])
    scores, before = model.compare(images, images).ravel(), untrained.compare(images, images).ravel()
    assert eer(scores, same) < min(0.15, eer(before, same))
    assert np.median(scores[same]) > 0 > np.median(scores[~same])
    assert model.history_.loss.iloc[-10:].mean() < model.history_.loss.iloc[:3].mean() / 2
    assert model.score(images, orl.labels[300:]) > 0.9


def test_an_image_has_one_embedding_however_it_is_given(model, orl):
    together = model.transform(orl.images[:200])
    image = orl.images[150]
    for alone in ([image], np.dstack([image] * 3)[None], [image, np.zeros((50, 70, 3), np.uint8)]):
        np.testing.assert_allclose(model.transform(alone)[0], together[150], atol=1e-4)


def test_a_seed_fixes_the_result_and_leaves_torchs_generator_alone(orl):
    state = torch.get_rng_state()
    a, b, c = (
        JLA(**SMALL | {"random_state": seed}, max_iter=2).fit_transform(orl.images[:40], orl.labels[:40])
        for seed in (1, 1, 2)
    )
    assert np.array_equal(a, b)
    assert not np.allclose(a, c)
    assert torch.equal(state, torch.get_rng_state())


def test_given_features_stay_frozen_while_the_similarity_learns(model, orl):
    second = JLA(**SMALL, max_iter=3).fit(orl.images, orl.labels, features=model)
    torch.testing.assert_close(
        second.network_.features.state_dict(), model.network_.features.state_dict(), rtol=0, atol=0
    )
    assert second.network_.similarity.c.abs().sum() > 0
    with pytest.raises(InputError, match="size"):
        JLA(max_iter=1).fit(orl.images, orl.labels, features=model)


def test_a_saved_model_loads_with_its_parameters(model, orl, tmp_path):
    model.save(tmp_path / "model.safetensors")
    loaded = JLA.load(tmp_path / "model.safetensors")
    assert loaded.get_params() == model.get_params()
    assert np.array_equal(loaded.transform(orl.images[:9]), model.transform(orl.images[:9]))


def test_a_file_that_is_not_this_model_is_refused(model, tmp_path, monkeypatch):
    file, weights = tmp_path / "model.safetensors", dict(model.network_.state_dict())
    del weights["similarity.c"]
    storage.write(file, "JLA", weights, {"parameters": model.get_params()})
    with pytest.raises(InputError, match=r"Missing.*similarity\.c"):
        JLA.load(file)
    monkeypatch.setattr(storage, "VERSION", 2)
    with pytest.raises(InputError, match="version 1"):
        JLA.load(file)
    save_file({"x": torch.ones(1)}, file)
    with pytest.raises(InputError, match="not a facelib JLA"):
        JLA.load(file)
    torch.save(weights, file)
    with pytest.raises(InputError, match="safetensors"):
        JLA.load(file)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x: x / 255, "uint8"),
        (lambda x: x[0], "lone image"),
        (lambda x: np.dstack([x[0]] * 3), "lone image"),
        (lambda x: x[:0], "one or more"),
        (lambda x: ["face.jpg"], "not str"),
    ],
)
def test_what_is_not_a_batch_of_images_is_refused(model, orl, spoil, message):
    with pytest.raises(InputError, match=message):
        model.transform(spoil(orl.images[:4]))


@pytest.mark.parametrize(
    ("name", "value"), [("n_views", 1), ("head", "euclid"), ("dropout", 1), ("size", (8, 40)), ("max_iter", "3")]
)
def test_an_impossible_setting_is_named(orl, name, value):
    with pytest.raises(InputError, match=name):
        JLA(**{name: value}).fit(orl.images[:20], orl.labels[:20])


def test_it_is_a_scikit_learn_estimator(orl):
    for check in (
        "no_attributes_set_in_init",
        "get_params_invariance",
        "set_params",
        "parameters_default_constructible",
    ):
        getattr(estimator_checks, f"check_{check}")("JLA", JLA())
    with pytest.raises(NotFittedError):
        JLA().transform(orl.images)
    X, y, quick = orl.images[:60], orl.labels[:60], JLA(**SMALL, max_iter=2)
    search = GridSearchCV(quick, {"dropout": [0, 0.5]}, cv=GroupKFold(2), error_score="raise").fit(X, y, groups=y)
    assert search.best_score_ > 0.8
    assert make_pipeline(quick, KNeighborsClassifier(1)).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.7
