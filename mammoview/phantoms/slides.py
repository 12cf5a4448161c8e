"""Generated H&E fields of two invented diseases."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.model.arrays import Array
from mammoview.phantoms.noise import blobs, blurred, clouds

_SHAPE = 208, 288
_HAEMATOXYLIN = np.array([0.65, 0.70, 0.29])
_EOSIN = np.array([0.07, 0.99, 0.11])


@dataclass(frozen=True)
class Pattern:
    nuclei: int
    radius: float
    nests: float
    """How far the nuclei gather in nests, with stroma between."""
    lumens: float


PATTERNS = {
    "synthetic lymphoid": {
        "small cell": Pattern(nuclei=2300, radius=2.1, nests=0.2, lumens=0),
        "large cell": Pattern(nuclei=750, radius=3.8, nests=0.2, lumens=0),
        "nodular": Pattern(nuclei=1500, radius=2.6, nests=1.5, lumens=0),
    },
    "synthetic glandular": {
        "tubular": Pattern(nuclei=520, radius=2.4, nests=2.5, lumens=1.0),
        "solid": Pattern(nuclei=620, radius=3.1, nests=4.0, lumens=0.1),
        "fibrous": Pattern(nuclei=190, radius=2.2, nests=1.5, lumens=0.3),
    },
}


def make_slide(rng: np.random.Generator, pattern: Pattern, count: int) -> list[Array]:
    """RGB fields that share one staining."""
    strengths = rng.uniform(0.75, 1.3, 2)
    radius = pattern.radius * rng.uniform(0.92, 1.08)
    return [_field(rng, pattern, radius, strengths) for _ in range(count)]


def _field(rng: np.random.Generator, pattern: Pattern, radius: float, strengths: Array) -> Array:
    layout = blobs(rng, _SHAPE, 34)
    lumen = np.clip((layout - 2.2 + 1.3 * pattern.lumens) * 6, 0, 1) * (pattern.lumens > 0)
    crowding = 1 / (1 + np.exp(-pattern.nests * (layout - 0.3))) * (1 - lumen)
    weights = crowding.ravel().astype(float)
    places = rng.choice(crowding.size, pattern.nuclei, p=weights / weights.sum())
    nuclei = np.zeros(_SHAPE, np.uint8)
    for y, x in zip(*np.unravel_index(places, _SHAPE)):
        axes = 2 * radius * rng.lognormal(0, 0.18, 2)
        degrees = rng.uniform(0, 180)
        darkness = rng.uniform(150, 255)
        cv2.ellipse(nuclei, ((float(x), float(y)), tuple(axes), degrees), darkness, cv2.FILLED, cv2.LINE_AA)
    chromatin = 1.25 + 0.2 * blobs(rng, _SHAPE, 1.6)
    haematoxylin = blurred(nuclei.astype(np.float32) / 255, 0.6) * chromatin + 0.22 * crowding
    fibres = np.sin(7 * layout + 1.1 * clouds(rng, _SHAPE, 12, 2, 0.8))
    eosin = (0.34 + 0.13 * fibres * (1 - crowding) + 0.05 * blobs(rng, _SHAPE, 2)) * (1 - lumen)
    density = strengths[0] * haematoxylin[..., None] * _HAEMATOXYLIN + strengths[1] * eosin[..., None] * _EOSIN
    return np.clip(244 * np.exp(-np.maximum(density, 0)) + rng.normal(0, 2, (*_SHAPE, 3)), 0, 255).astype(np.uint8)
