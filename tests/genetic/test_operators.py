"""The operators of both GAs."""

from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelib.genetic import structure_ga, weights_ga
from facelib.genetic.network import draw_weights
from facelib.genetic.operators import roulette
from facelib.genetic.structure_ga import Genes, adaptive_rate

GENES = Genes((1, 5), (500, 6000), (1, 3), (10, 100))
rngs = st.integers(0, 2**32).map(np.random.default_rng)
layer_sizes = st.lists(st.integers(1, 40), min_size=3, max_size=5)


def valid(chromosome):
    solver, epochs, layers, *widths = chromosome.tolist()
    in_range = 1 <= solver <= 5 and 500 <= epochs <= 6000 and all(10 <= width <= 100 for width in widths)
    return in_range and 1 <= layers == len(widths) <= 3 and chromosome.dtype.kind == "i"


def test_roulette_draws_in_proportion_to_fitness():
    rng = np.random.default_rng(0)
    for fitness, shares in ([0, 1, 3], [0, 0.25, 0.75]), ([0, 0], [0.5, 0.5]):
        assert np.bincount(roulette(np.array(fitness), 20000, rng)) / 20000 == pytest.approx(shares, abs=0.01)


def test_the_adaptive_rate_falls_from_the_mean_to_the_best():
    population = np.array([0.2, 0.6, 0.7, 0.9])
    assert [adaptive_rate(f, population, 0.5) for f in population] == pytest.approx([0.5, 0.5, 1 / 3, 0])
    assert adaptive_rate(0.7, np.full(50, 0.7), 0.5) == 0.5


@settings(max_examples=200)
@given(rngs)
def test_crossed_structures_are_valid_and_keep_their_parents_genes(rng):
    a, b = GENES.complete([], rng), GENES.complete([], rng)
    before = [*a, *b]
    c, d = structure_ga.cross(a, b, rng)
    assert all(map(valid, [a, b, c, d]))
    assert sorted([*enumerate(c), *enumerate(d)]) == sorted([*enumerate(a), *enumerate(b)])
    assert [*a, *b] == before


def test_mixed_crossover_gives_exactly_these_children():
    a, b, rng = np.array([1, 500, 3, 11, 12, 13]), np.array([2, 600, 2, 21, 22]), np.random.default_rng(0)
    assert {tuple(structure_ga.cross(a, b, rng)[0]) for _ in range(200)} == {
        (1, 600, 2, 21, 22),  # one point, after the first gene
        (1, 500, 2, 21, 22),  # after the second
        (1, 500, 3, 21, 22, 13),  # after the third; or two points, around both widths
        (1, 500, 3, 21, 12, 13),
        (1, 500, 3, 11, 22, 13),
    }


@settings(max_examples=200)
@given(rngs)
def test_a_mutated_structure_is_valid_and_differs_in_one_gene_at_most(rng):
    parent = GENES.complete([], rng)
    child = structure_ga.mutate(parent, GENES, rng)
    assert valid(child)
    assert sum(x != y for x, y in zip(parent, child, strict=False)) <= 1


def test_mutation_reaches_every_gene_and_every_depth():
    parent, rng = np.array([2, 5230, 2, 41, 36]), np.random.default_rng(0)
    children = [structure_ga.mutate(parent, GENES, rng) for _ in range(200)]
    assert {i for child in children for i in range(min(5, len(child))) if child[i] != parent[i]} == set(range(5))
    assert {len(child) for child in children} == {4, 5, 6}


@given(rngs, st.integers(1, 9))
def test_every_generation_of_structures_is_valid(rng, size):
    for population, fitness in islice(structure_ga.evolve(lambda c: c[1] % 3 / 2, GENES, size, rng), 6):
        assert len(population) == size
        assert all(map(valid, population))
        assert fitness.tolist() == [chromosome[1] % 3 / 2 for chromosome in population]


def test_the_structure_ga_finds_a_planted_optimum():
    def fitness_of(chromosome):
        return 10.0 ** (int(chromosome[0] == 4) + int(chromosome[2] == 2) + int(chromosome[3] > 90))

    first, *_, last = islice(structure_ga.evolve(fitness_of, GENES, 50, np.random.default_rng(0)), 11)
    assert np.quantile(first[1], 0.95) < 1000 == np.median(last[1])


@given(rngs, layer_sizes)
def test_each_chromosome_of_weights_is_cut_once(rng, sizes):
    a, b = draw_weights(sizes, rng), draw_weights(sizes, rng)
    for x, y, c, d in zip(a, b, *weights_ga.cross(a, b, rng), strict=True):
        kept = c == x
        assert np.array_equal(c, np.where(kept, x, y))
        assert np.array_equal(d, np.where(kept, y, x))
        assert kept.flat[0]
        assert np.count_nonzero(np.diff(kept.ravel())) == min(1, x.size - 1)


@given(rngs, layer_sizes)
def test_mutation_redraws_a_twentieth_of_each_chromosome_of_weights(rng, sizes):
    parent = draw_weights(sizes, rng)
    for x, child in zip(parent, weights_ga.mutate(parent, rng), strict=True):
        assert child.shape == x.shape
        assert np.abs(child).max() <= 0.5
        assert abs(np.count_nonzero(child != x) - x.size / 20) <= 0.5


@given(rngs, st.integers(6, 9))
def test_competition_never_lowers_a_rank_of_fitness(rng, size):
    generations = weights_ga.evolve(lambda parts: sum(part.sum() for part in parts), [6, 5, 4], size, rng)
    ranks = [np.sort(fitness) for _, fitness in islice(generations, 12)]
    assert all((later >= earlier).all() for earlier, later in pairwise(ranks))
    assert ranks[-1].mean() > ranks[0].mean()


def test_the_weights_ga_breeds_at_the_papers_rates(monkeypatch):
    calls = []
    monkeypatch.setattr(weights_ga, "cross", lambda a, b, rng: calls.append("cross") or (a, b))
    monkeypatch.setattr(weights_ga, "mutate", lambda parent, rng: calls.append("mutate") or parent)
    list(islice(weights_ga.evolve(lambda _: 0, [1, 1, 1], 100, np.random.default_rng(0)), 41))
    assert [calls.count("cross") / 2000, calls.count("mutate") / 4000] == pytest.approx([0.8, 0.1], abs=0.02)
