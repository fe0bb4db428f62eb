"""MTCNN beside facenet-pytorch's: speed on LFW and FG-NET, and accuracy against FG-NET's own points.

The peer needs torchvision and pins an old torch, so this runs in an environment of its own, where both use one torch:

    micromamba create -y -p ../peer -c conda-forge python=3.11 pip pytorch-cpu=2.13.0 'torchvision=*=cpu*'
    ../peer/bin/pip install -e .
    ../peer/bin/pip install --no-deps facenet-pytorch==2.6.0
    ../peer/bin/python benchmarks/mtcnn.py [FOLDER of 250x250 photographs]

Both have the same weights, least face size, pyramid and thresholds.
"""

import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from timing import race, report

from facelib.datasets import CATALOGUE, image_files, listing, read_image
from facelib.datasets.align import Face, main_face
from facelib.datasets.cross_age import FGNET_POINTS
from facelib.deep.mtcnn import MTCNN

if not find_spec("facenet_pytorch"):
    print("\nMTCNN: skipped, as facenet-pytorch is absent. The top of benchmarks/mtcnn.py says how to get it.")
    sys.exit()

import facenet_pytorch

torch.set_num_threads(1)
ours, peer = MTCNN(), facenet_pytorch.MTCNN(keep_all=True)
GOAL = {"facenet-pytorch": 2.0}


def rgb(path: Path) -> np.ndarray:
    pixels = np.atleast_3d(read_image(path))
    return np.broadcast_to(pixels, (*pixels.shape[:2], 3)).copy()


def theirs(pixels: np.ndarray) -> list[Face]:
    boxes, scores, points = peer.detect(pixels, landmarks=True)
    return [] if boxes is None else list(map(Face, boxes.astype(float), points.astype(float), scores))


def same_size(folder: Path) -> None:
    """Photographs of one size, which the peer can also take in batches."""
    images = np.stack([rgb(path) for path in image_files(folder)[:96]])
    jobs = {
        "facelib": lambda: [ours(image) for image in images],
        "facenet-pytorch": lambda: [theirs(image) for image in images],
        "facenet-pytorch, 16 at once": lambda: [
            peer.detect(images[i : i + 16], landmarks=True) for i in range(0, len(images), 16)
        ],
    }
    seconds = {name: total / len(images) for name, total in race(jobs, rounds=2).items()}
    report(f"MTCNN, a photograph of {images.shape[1]}x{images.shape[2]} (mean of {len(images)})", seconds, GOAL)


def fgnet() -> None:
    """Each photograph is seen once, since torch is slower on a shape that it has not met."""
    paths, detectors = listing("fgnet").paths, {"facelib": ours, "facenet-pytorch": theirs}
    seconds = dict.fromkeys(detectors, 0.0)
    errors: dict[str, list[float]] = {name: [] for name in detectors}
    for path in paths:
        pixels = rgb(path)
        file = path.parents[1] / "points" / f"{path.stem.lower()}.pts"
        truth = np.loadtxt(file, skiprows=3, max_rows=68)[FGNET_POINTS]
        for name, detect in detectors.items():
            start = time.process_time()
            faces = detect(pixels)
            seconds[name] += (time.process_time() - start) / len(paths)
            if faces:
                distances = np.linalg.norm(main_face(faces, pixels.shape).points - truth, axis=1)
                errors[name].append(distances.mean() / np.linalg.norm(truth[0] - truth[1]))
    report(f"MTCNN, a photograph of FG-NET (mean of {len(paths):,})", seconds, GOAL)
    for name, found in errors.items():
        print(
            f"  {name:<28}finds {len(found):,} ({len(found) / len(paths):.1%}); error in eye distances: "
            f"median {np.median(found):.4f}, worst {max(found):.3f}"
        )


if len(sys.argv) > 1:
    same_size(Path(sys.argv[1]))
if CATALOGUE["fgnet"].folder:
    fgnet()
else:
    print("\nMTCNN on FG-NET: skipped, as FG-NET is not at hand.")
