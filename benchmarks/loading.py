"""Reading a dataset, which includes finding its repeated photographs."""

import numpy as np
from PIL import Image

from benchmarks.data import files
from benchmarks.harness import Command, Job, Peer, floor
from facelib.datasets import load


def jobs(scale):
    name = "orl" if scale == 1 else "lfw"
    paths = files(name).paths

    def pillow():
        return np.stack([np.asarray(Image.open(path)) for path in paths])

    def opencv():
        import cv2

        return np.stack([cv2.imread(path, cv2.IMREAD_COLOR_RGB if scale > 1 else 0) for path in paths])

    # The copy of ORL that comes with the install needs a repair, which the peers do not make.
    peers = [Peer("OpenCV", opencv, np.array_equal if scale > 1 else None), floor(pillow, name="Pillow's decoding")]
    size = f"{name}, {len(paths):,} images"
    yield Job("load", size, lambda: load(name).images, peers)
    yield Job("facelib data verify", size, Command(["-m", "facelib", "data", "verify", name]))
