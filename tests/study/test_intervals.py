"""The intervals against SciPy's, and their coverage by simulation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from facelib.study import difference, mean, over_people, ratio, spread_ratio

RUNS = 2000


def coverage(draw, truth):
    rng = np.random.default_rng(0)
    return np.mean([low <= truth <= high for low, high in (draw(rng).bounds(0.05) for _ in range(RUNS))])


def accuracies(rng, n, *levels):
    """Scores on 200 test faces, in splits that are hard or easy for all the methods at once."""
    luck = rng.uniform(-0.02, 0.02, n)
    return [rng.binomial(200, level + luck) / 200 for level in levels]


def test_the_paired_interval_is_scipys():
    a, b = accuracies(np.random.default_rng(0), 12, 0.95, 0.93)
    assert_allclose(difference(a, b).bounds(0.05), stats.ttest_rel(a, b).confidence_interval())


@pytest.mark.parametrize("n", [6, 30])
def test_means_differences_and_ratios_cover_95_percent(n):
    def spreads(rng):
        shared = rng.normal(size=n)
        return spread_ratio(2 * (shared + rng.normal(size=n)), shared + rng.normal(size=n))

    found = [
        coverage(lambda rng: mean(*accuracies(rng, n, 0.95)), 0.95),
        coverage(lambda rng: difference(*accuracies(rng, n, 0.95, 0.93)), 0.02),
        coverage(lambda rng: ratio(3 * rng.lognormal(0, 0.3, n), rng.lognormal(0, 0.3, n)), 3),
        coverage(spreads, 2),
    ]
    assert_allclose(found, 0.95, atol=0.018)


@pytest.mark.parametrize("seed_spread", [0.005, 0.03])
def test_resampling_people_covers_95_percent_where_resampling_images_does_not(seed_spread):
    people = np.repeat(np.arange(60), np.resize([4, 12, 20], 60))

    def scores(rng):
        chance = rng.uniform(0.3, 0.9, 60)[people] + rng.normal(0, seed_spread, (3, 1))
        return rng.random(len(people)) < chance

    assert coverage(lambda rng: over_people(scores(rng), people), 0.6) == pytest.approx(0.95, abs=0.02)
    assert coverage(lambda rng: over_people(scores(rng), np.arange(len(people))), 0.6) < 0.9


def test_too_few_values_give_no_interval():
    assert np.isnan(
        [mean([0.9, 0.9]).low, spread_ratio([1, 2], [2, 5]).low, over_people([[1, 0, 1]], [1, 2, 3]).low]
    ).all()
    assert f"{mean([0.9, 0.9])}" == "90.0%"
    assert f"{difference([0.9, 0.91, 0.92], [0.92] * 3)}" == "−1.00 points (−3.48 to +1.48)"
