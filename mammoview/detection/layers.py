"""The retrieval paper's method: layered region growth from the densest point, then an active contour."""

from collections.abc import Iterator

import cv2
import numpy as np

from mammoview.detection.active_contour import active_contour
from mammoview.imaging.masks import trace
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array, Mask
from mammoview.model.contour import Box, Contour, Prompt, smoothed

_PIXEL_MM = 0.3
_CLICK_REACH_MM = 38.0
_SEED_REACH_MM = 2.5
_LAYERS = 40
_SMALLEST_MM2 = 12.0
_CANDIDATES = 5


def grow(tissue: Tissue, prompt: Prompt) -> Iterator[Contour]:
    """Layers ranked by how steep and how round their edge is, each then pulled to the nearest edge."""
    is_box = isinstance(prompt, Box)
    box = prompt.grown(0.5) if isinstance(prompt, Box) else Box(*prompt, *prompt)
    longest_mm = float((box.size * tissue.spacing.xy).max()) if is_box else 2 * _CLICK_REACH_MM
    pixel_mm = float(np.clip(_PIXEL_MM, longest_mm / 300, longest_mm / 30))
    region = tissue.region(box, pixel_mm, 0 if is_box else _CLICK_REACH_MM)
    values = cv2.GaussianBlur(region.values, (0, 0), 2)
    seed_reach = min(values.shape) / 4 + 1 if is_box else _SEED_REACH_MM / pixel_mm
    seed = _densest_near_middle(values, seed_reach)
    slope = cv2.magnitude(cv2.Sobel(values, cv2.CV_32F, 1, 0), cv2.Sobel(values, cv2.CV_32F, 0, 1))

    layers = []
    for mask in _layers(values, seed):
        contour = trace(mask)
        roundness = 4 * np.pi * contour.area / contour.perimeter**2
        # A box says how large the mass is. A click does not, so specks are passed over.
        size = min(mask.mean() / 0.45, 1) if is_box else float(contour.area * pixel_mm**2 > _SMALLEST_MM2)
        steepness = float(np.median(region.at(contour.resampled(96), slope)))
        leaves_room = 1 - mask.mean() ** 4
        layers.append((steepness * roundness * (size + 1e-3) * leaves_room, contour))
    ranked: list[Contour] = []
    for _, contour in sorted(layers, key=lambda layer: -layer[0]):
        if len(ranked) < _CANDIDATES and all(abs(np.log(contour.area / other.area)) > 0.3 for other in ranked):
            ranked.append(contour)
            yield Contour(region.to_stored(_snake(contour, slope)))


def _densest_near_middle(values: Array, reach: float) -> tuple[int, int]:
    """As (row, column)."""
    y, x = np.indices(values.shape)
    near = np.hypot(x - x.mean(), y - y.mean()) <= reach
    _, _, _, (column, row) = cv2.minMaxLoc(values, near.view(np.uint8))
    return row, column


def _layers(values: Array, seed: tuple[int, int]) -> Iterator[Mask]:
    peak = float(values[seed])
    for threshold in np.linspace(peak, min(np.percentile(values, 15), peak), _LAYERS + 1)[1:]:
        _, parts = cv2.connectedComponents((values >= threshold).view(np.uint8), connectivity=4)
        yield parts == parts[seed]


def _snake(contour: Contour, slope: Array) -> Array:
    start = smoothed(contour.resampled(96), 0.7)
    pull = slope / max(float(np.percentile(slope, 98)), 1e-6)
    return np.clip(active_contour(pull, start), 0, np.array(slope.shape[::-1]) - 1)
