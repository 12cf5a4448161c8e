"""Finding individual calcifications, and their clusters."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely

from mammoview.imaging.breast import OVERVIEW_MM
from mammoview.imaging.tissue import Region, Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Box
from mammoview.model.errors import MammoviewError
from mammoview.model.marks import Marks
from mammoview.model.spacing import Spacing

DETECTORS = {"default": "Ring contrast over local noise", "paper": "Difference of Gaussians (the paper's)"}
LIKELY = 0.5
"""Scores run from 0 to 1. From here on, the default detector's marks are shown unless the reader asks for more."""
MOST_CANDIDATES = 1000
PAPER_PIXEL_MM = 0.1
_PIXEL_MM = 0.07
_OCTAVE_WEIGHTS = (1.0, 0.85, 0.6)
"""For specks of about 3, 6 and 12 pixels. Ordinary tissue makes more blobs of the larger sizes."""
_RAY_PIXELS = np.array([3.2, 4.6, 6.2])
_COMPANY = 0.25
_LIKELY_CONTRAST, _CLEAR_CONTRAST = 6.0, 4.4
_CELL = 16
_SKIN_CELLS = {"default": 1, "paper": 4}
"""Of the overview. The paper only met regions inside the breast, and its filter fires all along the skin line."""
_CLUSTER_GAP_MM, _CLUSTER_SIZE = 5.0, 3
_SAME_MARK_MM = 0.3
_AROUND = np.column_stack([np.cos(np.arange(24) * np.pi / 12), np.sin(np.arange(24) * np.pi / 12)])


@dataclass(frozen=True, eq=False)
class Calcifications:
    """Stored positions with their scores, the likeliest first."""

    points: Array
    scores: Array


def find_calcifications(tissue: Tissue, detector: str = "default", within: Box | None = None) -> Calcifications:
    if detector not in DETECTORS:
        raise MammoviewError(f"there is no detector {detector!r}; use {' or '.join(DETECTORS)}")
    left, top, width, height = cv2.boundingRect(tissue.breast.mask.view(np.uint8))
    if min(width, height) < 3:
        return Calcifications(np.zeros((0, 2)), np.zeros(0))
    xy = tissue.spacing.xy
    box = within or Box.around(np.array([[left, top], [left + width, top + height]]) * OVERVIEW_MM / xy)
    box = Box.around(np.round([box.low, box.high]))
    # Pixels near the usual size are left alone, since interpolation would blur the faintest specks.
    own = float(xy.min())
    pixel_mm = PAPER_PIXEL_MM if detector == "paper" else own if own > 0.06 else _PIXEL_MM
    region = tissue.region(box, pixel_mm)
    points, strength = (_paper if detector == "paper" else _ring_contrast)(
        region, _usable(tissue, region, _SKIN_CELLS[detector])
    )
    order = np.argsort(-strength, kind="stable")[:MOST_CANDIDATES]
    ratio = (np.maximum(strength[order], 0) / _LIKELY_CONTRAST) ** 3
    return Calcifications(region.to_stored(points[order]), ratio / (1 + ratio))


def _usable(tissue: Tissue, region: Region, skin_cells: int) -> Array:
    """For each cell of the region: whether it is breast, clear of the skin line and of the image's edge."""
    inner = cv2.erode(tissue.breast.mask.view(np.uint8), np.ones((2 * skin_cells + 1,) * 2, np.uint8), borderValue=1)
    scale = tissue.spacing.xy / OVERVIEW_MM
    to_overview = np.column_stack(
        [np.diag(region.step * _CELL * scale), (region.to_stored(np.full(2, _CELL / 2)) + 0.5) * scale - 0.5]
    )
    size = tuple(-(-side // _CELL) for side in region.values.shape[::-1])
    return (
        cv2.warpAffine(
            inner, to_overview, size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE
        )
        > 0
    )


def _noise(band: Array, usable: Array, cell: int) -> Array:
    """The band's SD round each cell, which the specks themselves hardly raise."""
    size = usable.shape[::-1]
    padded = cv2.copyMakeBorder(
        np.abs(band),
        0,
        max(size[1] * cell - band.shape[0], 0),
        0,
        max(size[0] * cell - band.shape[1], 0),
        cv2.BORDER_REFLECT,
    )
    cells = cv2.resize(padded[: size[1] * cell, : size[0] * cell], size, interpolation=cv2.INTER_AREA) * 1.25
    usual = float(np.median(cells[usable])) if usable.any() else 1.0
    weight = usable.astype(np.float32) + 1e-3
    local = cv2.GaussianBlur(cv2.medianBlur(cells, 3) * weight, (0, 0), 1.2) / cv2.GaussianBlur(weight, (0, 0), 1.2)
    # Compression leaves some patches perfectly flat, where any ripple would look enormous.
    return np.sqrt(0.75 * local**2 + 0.25 * usual**2) + 1e-5


def _peaks(band: Array, noise: Array, usable: Array, cell: int, least: float) -> Array:
    """(x, y) of the local maxima that stand `least` SDs high."""
    limit = cv2.resize(
        np.where(usable, least * noise, np.inf).astype(np.float32),
        None,
        fx=cell,
        fy=cell,
        interpolation=cv2.INTER_NEAREST,
    )
    tops = (band >= cv2.dilate(band, np.ones((3, 3), np.uint8))) & (band > limit[: band.shape[0], : band.shape[1]])
    tops[:2] = tops[-2:] = tops[:, :2] = tops[:, -2:] = False
    found = cv2.findNonZero(tops.view(np.uint8))
    points = np.zeros((0, 2), int) if found is None else found.reshape(-1, 2)
    return points[
        np.argsort(-band[points[:, 1], points[:, 0]] / noise[points[:, 1] // cell, points[:, 0] // cell])[:20_000]
    ]


def _ring_contrast(region: Region, usable: Array) -> tuple[Array, Array]:
    """A speck stands above all of a ring round it. A line, an edge or a crossing of fibres does not."""
    everything, values = [], region.values
    for octave in range(len(_OCTAVE_WEIGHTS)):
        shrink, cell = 1 << octave, _CELL >> octave
        if octave:
            values = cv2.resize(values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        if min(values.shape) < 8:
            break
        smooth = cv2.GaussianBlur(values, (0, 0), 1.0)
        band = smooth - cv2.GaussianBlur(values, (0, 0), 2.6)
        noise = _noise(band, usable, cell)
        points = _peaks(band, noise, usable, cell, 2.4)
        if not len(points):
            continue
        x, y = points.T
        rays = region.at((points[:, None, None] + _RAY_PIXELS[:, None, None] * _AROUND).reshape(len(x), -1, 2), smooth)
        rays = rays.reshape(len(x), len(_RAY_PIXELS), -1)
        ring, half = rays[:, 0], len(_AROUND) // 2
        # Opposite rays are averaged, which takes out any slope and leaves the brightest line through the point.
        line = (rays[..., :half] + rays[..., half:]).mean(axis=1).max(axis=1) / 2
        # A broad swelling is still falling beyond the ring, which a speck is not.
        swelling = ring.mean(axis=1) - rays.mean(axis=(1, 2))
        contrast = smooth[y, x] - 0.8 * line - 0.1 * (ring.max(axis=1) + ring.mean(axis=1)) - 0.4 * swelling
        centres = (points + 0.5) * shrink - 0.5
        clear = region.at(centres[:, None] + 6 * shrink * _AROUND, region.valid.view(np.uint8)).all(axis=1)
        strength = contrast / noise[y // cell, x // cell] * _OCTAVE_WEIGHTS[octave]
        everything.append(np.column_stack([centres, strength, np.full(len(x), 3.0 * shrink)])[clear])
    found = np.vstack([np.zeros((0, 4)), *everything])
    found = found[np.argsort(-found[:, 2], kind="stable")[: 2 * MOST_CANDIDATES]]
    gaps = np.abs((found[:, 0] + 1j * found[:, 1])[:, None] - (found[:, 0] + 1j * found[:, 1]))
    kept = ~np.tril(gaps < np.maximum(found[:, 3:], found[:, 3]), -1).any(axis=1)
    found, gaps_mm = found[kept], gaps[kept][:, kept] * region.pixel_mm
    # Calcifications keep company, so a faint one gains from clear ones nearby.
    company = ((gaps_mm > 0) & (gaps_mm < _CLUSTER_GAP_MM)) @ np.clip(found[:, 2] - _CLEAR_CONTRAST, 0, 1)
    return found[:, :2], found[:, 2] * (1 + _COMPANY * np.tanh(company / 2))


def _paper(region: Region, usable: Array) -> tuple[Array, Array]:
    """An object's strength is the highest threshold at which it still has three pixels."""
    band = cv2.GaussianBlur(region.values, (0, 0), 1.1) - cv2.GaussianBlur(region.values, (0, 0), 1.4)
    noise = np.full(usable.shape, np.median(_noise(band, usable, _CELL)[usable]) if usable.any() else 1, np.float32)
    points = _peaks(band * region.valid, noise, usable, _CELL, 2.0)
    near = np.array([band[points[:, 1] + dy, points[:, 0] + dx] for dy in (-1, 0, 1) for dx in (-1, 0, 1)])
    return points.astype(float), np.sort(near, axis=0)[-3] / noise[0, 0]


def marked(found: Calcifications, threshold: float, marks: Marks, spacing: Spacing) -> Array:
    """The detector's marks from `threshold` up, less those the reader removed, and with those they added."""
    points, changed = found.points[found.scores >= threshold], np.reshape(marks.removed + marks.added, (-1, 2))
    gaps = np.linalg.norm((points[:, None] - changed) * spacing.xy, axis=2)
    return np.vstack([points[(gaps > _SAME_MARK_MM).all(axis=1)], np.reshape(marks.added, (-1, 2))])


def toggled(marks: Marks, shown: Array, point: Array, reach_mm: float, spacing: Spacing) -> Marks:
    """Remove the shown mark within reach of `point`, or add one there."""
    gaps = np.hypot(*((shown - point) * spacing.xy).T)
    if not len(gaps) or gaps.min() > max(reach_mm, _SAME_MARK_MM):
        return replace(marks, added=(*marks.added, (float(point[0]), float(point[1]))))
    x, y = shown[gaps.argmin()].tolist()
    return replace(marks, added=tuple(one for one in marks.added if one != (x, y)), removed=(*marks.removed, (x, y)))


def clusters(points: Array, spacing: Spacing) -> list[tuple[Array, int]]:
    """An outline and a count for each group of three or more marks that are chained within 5 mm of each other."""
    spots = shapely.points(points * spacing.xy)
    groups = []
    for area in shapely.get_parts(shapely.union_all(shapely.buffer(spots, _CLUSTER_GAP_MM / 2, quad_segs=4))):
        members = spots[shapely.contains(area, spots)]
        if len(members) >= _CLUSTER_SIZE:
            outline = shapely.multipoints(members).convex_hull.buffer(1.5, quad_segs=4)
            groups.append((shapely.get_coordinates(outline) / spacing.xy, len(members)))
    return groups
