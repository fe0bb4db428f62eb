"""Ranking 10,000 probes in a gallery of 100,000, beside the bare matrix product that it cannot avoid."""

import tracemalloc

import numpy as np
from timing import race, report

from facelib.metrics import embedding_ranks

rng = np.random.default_rng(0)
gallery = rng.standard_normal((100_000, 512), dtype=np.float32)
probes = gallery[::10] + rng.standard_normal((10_000, 512), dtype=np.float32)
labels, scores = np.arange(len(gallery)), np.empty((1000, len(gallery)), np.float32)


def product() -> None:
    for chunk in np.split(probes, 10):
        np.matmul(chunk, gallery.T, out=scores)


tracemalloc.start()
jobs = {"facelib": lambda: embedding_ranks(probes, gallery, labels[::10], labels), "the product alone": product}
report("Ranking 10,000 probes among 100,000 people, 512 features", race(jobs, rounds=1))
print(f"  peak memory beyond the inputs: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB (goal 1,000)")
