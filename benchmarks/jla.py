"""JLA's one pass an image beside two passes a pair, and its training step beside a plain one."""

from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import torch
from timing import race, report

from facelib.deep import JLA
from facelib.deep.jla_passes import one_pass_an_image, two_passes_a_pair
from facelib.deep.memory import recycled_memory
from facelib.deep.person_batches import PersonSampler

torch.set_num_threads(1)
model, rng = JLA(n_people=80, n_pairs=11_200, max_iter=10), np.random.default_rng(0)
# The time does not depend on what the pixels show.
images, labels = rng.integers(256, size=(2000, *model.size, 3), dtype=np.uint8), np.arange(2000) // 2


def plain_steps() -> None:
    with (
        patch("facelib.deep.jla_network.Dropout", torch.nn.Dropout),
        patch("facelib.deep.training.recycled_memory", nullcontext),
    ):
        JLA(max_iter=10, precision="float32").fit(images, labels)


seconds = race({"facelib": lambda: model.fit(images, labels), "float32, torch's dropout": plain_steps}, rounds=3)
report(f"Ten training steps at {model.size}", seconds)

network = model.untrained(0).eval()
batch = [torch.from_numpy(array) for array in model.batch(images, PersonSampler.of(labels), rng)]
routes = {
    "facelib": lambda: one_pass_an_image(network, *batch),
    "two passes a pair": lambda: two_passes_a_pair(network, *batch),
}
with recycled_memory():
    seconds = race(routes, rounds=3)
report(f"The gradient of 11,200 pairs of {len(batch[0])} views of 80 people", seconds, {"two passes a pair": 50})
