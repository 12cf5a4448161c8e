"""Random fields."""

import cv2
import numpy as np

from mammoview.model.arrays import Array


def blobs(rng: np.random.Generator, shape: tuple[int, ...], size: float) -> Array:
    """Smooth noise of about unit variance whose features are `size` pixels across."""
    size = max(size, 1.0)
    coarse = rng.standard_normal((int(shape[0] / size) + 3, int(shape[1] / size) + 3), np.float32)
    return cv2.resize(coarse, None, fx=size, fy=size, interpolation=cv2.INTER_CUBIC)[: shape[0], : shape[1]]


def clouds(rng: np.random.Generator, shape: tuple[int, ...], largest: float, smallest: float, fade: float) -> Array:
    """Power-law noise of about unit variance: each halving of size is `fade` times as strong."""
    halvings = max(int(np.log2(largest / max(smallest, 1.0))), 0)
    sizes = largest / 2 ** np.arange(halvings + 1)
    weights = fade ** np.arange(len(sizes))
    total = np.zeros(shape, np.float32)
    for size, weight in zip(sizes, weights / np.linalg.norm(weights)):
        total += float(weight) * blobs(rng, shape, size)
    return total


def blurred(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values, (0, 0), max(sigma, 0.05))


def stroke(canvas: Array, points: Array, strength: float, width: int = 1) -> None:
    """Draw a smooth line on an 8-bit canvas."""
    sixteenths = np.round(points * 16).astype(np.int32)
    cv2.polylines(canvas, [sixteenths], False, float(strength), width, cv2.LINE_AA, shift=4)
