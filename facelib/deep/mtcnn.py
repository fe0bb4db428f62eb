"""Finding faces and their five points with MTCNN: P-Net proposes boxes, R-Net prunes them, O-Net decides.

A box is (left, top, right, bottom), measured from the image's corner.
"""

import math
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn import functional as F

from facelib.datasets.align import Face, check_pixels
from facelib.datasets.images import resize
from facelib.deep.mtcnn_networks import Network, installed_weights
from facelib.errors import InputError

THRESHOLDS = (0.6, 0.7, 0.7)  #: the least score that passes each stage
FACTOR = 0.709  #: each level of the pyramid has half the area of the one before
MAX_PIXELS = 2_000_000  #: a larger image is reduced to this before the search
CELL, STRIDE = 12, 2  # P-Net's window and step
_BATCH_PIXELS = 40_000  # pixels in one forward pass, so that its maps stay in the CPU's cache
_BATCH_BOXES = 64


class MTCNN:
    """A face detector. Call it on an image to get the faces, the surest first.

    ``weights`` is a folder with ``pnet``, ``rnet`` and ``onet`` as ``.lz4`` or ``.pt`` files; by default, the
    mtcnn package's. ``min_size`` is the side in pixels of the smallest face to look for.
    """

    def __init__(self, weights: str | Path | None = None, min_size: int = 20) -> None:
        if not min_size >= CELL:
            raise InputError(f"The smallest face must be at least {CELL} pixels, not {min_size}.")
        folder = installed_weights() if weights is None else Path(weights)
        self.pnet, self.rnet, self.onet = (Network(name, folder) for name in ("pnet", "rnet", "onet"))
        self.min_size = min_size

    @torch.inference_mode()
    def __call__(self, pixels: np.ndarray) -> list[Face]:
        """The faces in uint8 pixels, (h, w) or (h, w, 3)."""
        check_pixels(pixels)
        height, width = pixels.shape[:2]
        shrink = min(1, math.sqrt(MAX_PIXELS / (height * width)))
        small = resize(pixels, (math.ceil(height * shrink), math.ceil(width * shrink)))
        image = torch.tensor(np.ascontiguousarray(np.atleast_3d(small))).expand(-1, -1, 3).contiguous()
        zoom = np.divide((width, height), small.shape[1::-1])

        boxes = self._propose(image, max(self.min_size * shrink, CELL))
        boxes, scores, outputs = _judge(self.rnet, image, boxes, 24, THRESHOLDS[1])
        boxes = _moved(boxes, outputs)[suppress(boxes, scores, 0.7)]
        boxes, scores, outputs = _judge(self.onet, image, boxes, 48, THRESHOLDS[2])

        corners, sides = boxes[:, None, :2], boxes[:, None, 2:] - boxes[:, None, :2]
        points = (corners + sides * outputs[:, 6:].reshape(-1, 2, 5).mT) * zoom - 0.5
        boxes = _moved(boxes, outputs) * np.tile(zoom, 2)
        return [Face(boxes[i], points[i], float(scores[i])) for i in suppress(boxes, scores, 0.7, nested=True)]

    def _propose(self, image: Tensor, min_size: float) -> np.ndarray:
        """Slide P-Net over a pyramid of the image."""
        size, scale = np.array(image.shape[:2]), CELL / min_size
        found = [np.empty((0, 11))]
        while size.min() * scale >= CELL:
            # torch compiles a convolution for each new shape, so large levels keep to few shapes.
            grain = 8 if size.min() * scale >= 64 else 1
            rows, columns = (grain * round(side * scale / grain) for side in size.tolist())
            outputs = self._scan(_resized(image, rows, columns))
            scores = _scores(outputs)
            y, x = np.nonzero(scores >= THRESHOLDS[0])
            cells = STRIDE * np.column_stack([x, y, x, y]) + [0, 0, CELL, CELL]
            boxes = cells * np.tile(size[::-1] / (columns, rows), 2)
            found.append(np.column_stack([boxes, scores[y, x], outputs[y, x]])[suppress(boxes, scores[y, x], 0.5)])
            scale *= FACTOR
        boxes, scores, outputs = np.hsplit(np.concatenate(found), [4, 5])
        return _moved(boxes, outputs)[suppress(boxes, scores[:, 0], 0.7)]

    def _scan(self, level: Tensor) -> np.ndarray:
        """P-Net's outputs at every window, computed in overlapping strips."""
        step, overlap = STRIDE * max(32, _BATCH_PIXELS // (STRIDE * level.shape[1])), CELL - STRIDE
        strips = (level[None, top : top + step + overlap] for top in range(0, len(level) - overlap, step))
        return torch.cat([self.pnet(strip)[0] for strip in strips]).numpy()


def suppress(boxes: np.ndarray, scores: np.ndarray, limit: float, *, nested: bool = False) -> list[int]:
    """Indices of the boxes, best first, that overlap no better kept box by more than ``limit``.

    Overlap is the intersection over the union or, with ``nested``, over the smaller box.
    """
    waiting, kept = np.argsort(-scores, kind="stable"), []
    while len(waiting):  # the best few against all that remain, in one array operation
        left, top, right, bottom = boxes[waiting].T.copy()
        best, areas = np.s_[:_BATCH_BOXES, None], (right - left) * (bottom - top)
        wide = np.maximum(np.minimum(right, right[best]) - np.maximum(left, left[best]), 0)
        shared = wide * (np.minimum(bottom, bottom[best]) - np.maximum(top, top[best]))
        whole = np.minimum(areas, areas[best]) if nested else areas + areas[best] - shared
        alive = np.ones(len(waiting), bool)
        for i, apart in enumerate(shared <= limit * whole):
            if alive[i]:
                kept.append(int(waiting[i]))
                alive &= apart
        waiting = waiting[_BATCH_BOXES:][alive[_BATCH_BOXES:]]
    return kept


def _judge(
    network: Network, image: Tensor, boxes: np.ndarray, side: int, threshold: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Show a network the square round each box. Gives the squares that pass, their scores and outputs."""
    centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]).max(1, keepdims=True) / 2
    squares = np.hstack([centres - halves, centres + halves]).round().astype(int)
    squares = squares[(squares[:, 2:].clip(max=image.shape[1::-1]) > squares[:, :2].clip(min=0)).all(1)]
    step, outputs = _BATCH_PIXELS // side**2, np.empty((len(squares), len(network.bias)))
    for start in range(0, len(squares), step):
        crops = [_resized(_crop(image, *square), side, side) for square in squares[start : start + step].tolist()]
        outputs[start : start + step] = network(torch.stack(crops))[:, 0, 0].numpy()
    scores = _scores(outputs)
    passed = scores >= threshold
    return squares[passed], scores[passed], outputs[passed]


def _crop(image: Tensor, left: int, top: int, right: int, bottom: int) -> Tensor:
    """What lies outside the image is black."""
    inside = image[max(top, 0) : bottom, max(left, 0) : right]
    margins = [max(0, margin) for margin in (-left, right - image.shape[1], -top, bottom - image.shape[0])]
    return F.pad(inside, [0, 0, *margins]) if any(margins) else inside


def _resized(image: Tensor, rows: int, columns: int) -> Tensor:
    batch = image[None].permute(0, 3, 1, 2)
    return F.interpolate(batch, (rows, columns), mode="bilinear", antialias=True)[0].permute(1, 2, 0)


def _scores(outputs: np.ndarray) -> np.ndarray:
    return expit(outputs[..., 1] - outputs[..., 0])


def _moved(boxes: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Each side shifted by the share of the box's size that the network gives."""
    return boxes + np.tile(boxes[:, 2:] - boxes[:, :2], 2) * outputs[:, 2:6]
