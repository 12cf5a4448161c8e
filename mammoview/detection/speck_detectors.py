"""Two detectors of bright specks.

Each takes a region and which of its cells are usable, and returns the region's (x, y) with a strength in SDs of noise.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging.tissue import Region
from mammoview.model.arrays import Array, Mask

MOST_CANDIDATES = 1000
CELL = 16
"""The side, in the region's pixels, of the squares in which noise is estimated."""
CLUSTER_GAP_MM = 5.0
_MOST_PEAKS = 20_000
_OCTAVE_WEIGHTS = (1.0, 0.85, 0.6)
"""For specks of about 3, 6 and 12 pixels. Ordinary tissue makes more blobs of the larger sizes."""
_RING_RADII = np.array([3.2, 4.6, 6.2])
_ANGLES = np.arange(24) * np.pi / 12
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_CLEAR_CONTRAST = 4.4
_NEIGHBOUR_GAIN = 0.25


@dataclass(frozen=True, eq=False)
class _Specks:
    centres: Array
    strengths: Array
    sizes: Array


def ring_contrast(region: Region, usable: Mask) -> tuple[Array, Array]:
    """A speck stands above all of a ring round it. A line, an edge or a crossing of fibres does not."""
    from scipy.spatial.distance import cdist

    octaves = []
    values = region.values
    for octave in range(len(_OCTAVE_WEIGHTS)):
        if octave:
            values = cv2.resize(values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        if min(values.shape) < 8:
            break
        if specks := _in_octave(region, values, usable, octave):
            octaves.append(specks)
    if not octaves:
        return np.zeros((0, 2)), np.zeros(0)

    strengths = np.concatenate([specks.strengths for specks in octaves])
    strongest = np.argsort(-strengths, kind="stable")[: 2 * MOST_CANDIDATES]
    strengths = strengths[strongest].astype(float)
    centres = np.concatenate([specks.centres for specks in octaves])[strongest]
    sizes = np.concatenate([specks.sizes for specks in octaves])[strongest]

    # One speck shows in several octaves, so what overlaps a stronger one is dropped.
    gaps = cdist(centres, centres)
    overlaps = gaps < np.maximum.outer(sizes, sizes)
    kept = ~np.tril(overlaps, -1).any(axis=1)
    strengths = strengths[kept]

    # Calcifications come in clusters, so a faint one gains from clear ones nearby.
    gaps_mm = gaps[kept][:, kept] * region.pixel_mm
    is_neighbour = (gaps_mm > 0) & (gaps_mm < CLUSTER_GAP_MM)
    clear_neighbours = is_neighbour @ np.clip(strengths - _CLEAR_CONTRAST, 0, 1)
    return centres[kept], strengths * (1 + _NEIGHBOUR_GAIN * np.tanh(clear_neighbours / 2))


def difference_of_gaussians(region: Region, usable: Mask) -> tuple[Array, Array]:
    """The paper's. An object's strength is the highest threshold at which it still has three pixels."""
    band = cv2.GaussianBlur(region.values, (0, 0), 1.1) - cv2.GaussianBlur(region.values, (0, 0), 1.4)
    noise = np.float32(np.median(_noise(band, usable, CELL)[usable]) if usable.any() else 1)
    points = _peaks(band * region.valid, np.full(usable.shape, noise), usable, CELL, least=2.0)
    x, y = points.T
    neighbourhood = np.array([band[y + dy, x + dx] for dy in (-1, 0, 1) for dx in (-1, 0, 1)])
    third_highest = np.sort(neighbourhood, axis=0)[-3]
    return points.astype(float), third_highest / noise


def _in_octave(region: Region, values: Array, usable: Mask, octave: int) -> _Specks | None:
    """`values` are the region's, halved `octave` times."""
    shrink = 2**octave
    cell = CELL // shrink
    smooth = cv2.GaussianBlur(values, (0, 0), 1.0)
    band = smooth - cv2.GaussianBlur(values, (0, 0), 2.6)
    noise = _noise(band, usable, cell)
    points = _peaks(band, noise, usable, cell, least=2.4)
    if not len(points):
        return None

    x, y = points.T
    strengths = _contrast(region, smooth, points) / noise[y // cell, x // cell] * _OCTAVE_WEIGHTS[octave]
    centres = (points + 0.5) * shrink - 0.5
    clear_of_padding = region.at(centres[:, None] + 6 * shrink * _CIRCLE, region.valid.view(np.uint8)).all(axis=1)
    sizes = np.full(clear_of_padding.sum(), 3.0 * shrink)
    return _Specks(centres[clear_of_padding], strengths[clear_of_padding], sizes)


def _contrast(region: Region, smooth: Array, points: Array) -> Array:
    """How far each point stands above three rings round it."""
    on_rings = points[:, None, None] + _RING_RADII[:, None, None] * _CIRCLE
    rings = region.at(on_rings.reshape(len(points), -1, 2), smooth).reshape(on_rings.shape[:-1])  # (point, ring, ray)
    inner = rings[:, 0]
    # Opposite rays are averaged, which takes out any slope and leaves the brightest line through the point.
    half = len(_CIRCLE) // 2
    line = (rings[..., :half] + rings[..., half:]).mean(axis=1).max(axis=1) / 2
    # A broad swelling is still falling beyond the inner ring, which a speck is not.
    swelling = inner.mean(axis=1) - rings.mean(axis=(1, 2))
    x, y = points.T
    return smooth[y, x] - 0.8 * line - 0.1 * (inner.max(axis=1) + inner.mean(axis=1)) - 0.4 * swelling


def _noise(band: Array, usable: Mask, cell: int) -> Array:
    """The band's SD round each cell, which the specks themselves hardly raise."""
    rows, columns = usable.shape
    height = rows * cell
    width = columns * cell
    below = max(height - band.shape[0], 0)
    right = max(width - band.shape[1], 0)
    padded = cv2.copyMakeBorder(np.abs(band), 0, below, 0, right, cv2.BORDER_REFLECT)
    # The SD of normal noise is 1.25 times its mean size.
    cells = cv2.resize(padded[:height, :width], (columns, rows), interpolation=cv2.INTER_AREA) * 1.25
    usual = float(np.median(cells[usable])) if usable.any() else 1.0
    weight = usable.astype(np.float32) + 1e-3
    local = cv2.GaussianBlur(cv2.medianBlur(cells, 3) * weight, (0, 0), 1.2) / cv2.GaussianBlur(weight, (0, 0), 1.2)
    # Compression leaves some patches perfectly flat, where any ripple would look enormous.
    return np.sqrt(0.75 * local**2 + 0.25 * usual**2) + 1e-5


def _peaks(band: Array, noise: Array, usable: Mask, cell: int, least: float) -> Array:
    """(x, y) of the local maxima that stand `least` SDs high, the highest first."""
    by_cell = np.where(usable, least * noise, np.inf).astype(np.float32)
    threshold = cv2.resize(by_cell, None, fx=cell, fy=cell, interpolation=cv2.INTER_NEAREST)
    rows, columns = band.shape
    is_peak = (band >= cv2.dilate(band, np.ones((3, 3), np.uint8))) & (band > threshold[:rows, :columns])
    is_peak[:2] = is_peak[-2:] = False
    is_peak[:, :2] = is_peak[:, -2:] = False
    found = cv2.findNonZero(is_peak.view(np.uint8))
    points = np.zeros((0, 2), int) if found is None else found.reshape(-1, 2)
    x, y = points.T
    height = band[y, x] / noise[y // cell, x // cell]
    return points[np.argsort(-height)[:_MOST_PEAKS]]
