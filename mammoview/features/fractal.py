"""Fractal dimension by ruler and by box counting (Rangayyan and Nguyen, 2007)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mammoview.model.arrays import Array
from mammoview.model.contour import Contour, smoothed
from mammoview.model.maths import as_complex

RULERS = np.linspace(0.05, 0.2, 7)
BOXES = 1 / 2.0 ** np.arange(2, 8)
# The least height, in mean radii, that a signature is stretched from. Stretching every wiggle to 0-1 would make the
# roundest mass the most ragged, and the ruler is far more sensitive to that than the boxes are.
RULER_FLOOR = 1.2
BOX_FLOOR = 0.45
_ROUND = 0.12
"""A signature that varies by less than this share of its mean is flattened further: that is the pixels' doing."""
_STARTS = 16


@dataclass(frozen=True, eq=False)
class Fit:
    """Counts against the size of what was counted, and the line through their logarithms."""

    sizes: Array
    counts: Array

    @property
    def line(self) -> tuple[float, float]:
        """Slope and intercept of log10(count) against log10(1 / size)."""
        x = -np.log10(self.sizes)
        y = np.log10(self.counts)
        slope = float((x - x.mean()) @ y / ((x - x.mean()) ** 2).sum())
        return slope, float(y.mean() - slope * x.mean())

    @property
    def dimension(self) -> float:
        slope, _ = self.line
        return slope


def signature(outline: Contour, floor: float = RULER_FLOOR) -> Array:
    """Distance from the centroid against position along the outline, as (n + 1, 2) points within the unit square."""
    return _unit_graph(np.hypot(*(outline.points - outline.centroid).T), floor)


def angle_signature(outline: Contour) -> Array:
    """The same against angle. Where a ray crosses the outline more than once, the farthest crossing counts."""
    count = len(outline)
    spokes = as_complex(outline.resampled(8 * count) - outline.centroid)
    share_of_turn = np.angle(spokes) / (2 * np.pi) % 1
    sector = (share_of_turn * count).astype(int) % count
    radii = np.zeros(count)
    np.maximum.at(radii, sector, np.abs(spokes))
    crossed = np.flatnonzero(radii)
    filled = np.interp(np.arange(count), crossed, radii[crossed], period=count)
    return _unit_graph(smoothed(filled, 0.5), RULER_FLOOR)


def _unit_graph(radii: Array, floor: float) -> Array:
    heights = (radii - radii.min()) / max(np.ptp(radii), floor * radii.mean())
    heights *= min(np.ptp(radii) / radii.mean() / _ROUND, 1) ** 2
    return np.column_stack([np.linspace(0, 1, len(radii) + 1), np.append(heights, heights[0])])


def ruler_fit(curve: Array, *, periodic: bool = True) -> Fit:
    """Step each ruler along a curve of unit size to its first crossing; the remainder counts as a fraction.

    A periodic curve continues from its last point as it began, like a closed outline or a signature, and is walked
    both directions from several starting points, so that its mirror image reads the same.
    """
    return ruler_fits([curve], periodic=periodic)[0]


def ruler_fits(curves: Sequence[Array], *, periodic: bool = True) -> list[Fit]:
    """`ruler_fit` of each. Walking them together takes hardly longer than walking one."""
    directions = (1, -1) if periodic else (1,)
    tracks = [_Track.along(as_complex(curve)[::direction], periodic) for curve in curves for direction in directions]
    counts = _ruler_counts(tracks, _STARTS if periodic else 1)
    return [Fit(RULERS, both.mean(axis=0)) for both in counts.reshape(len(curves), len(directions), len(RULERS))]


@dataclass(frozen=True, eq=False)
class _Track:
    """A curve on evenly spaced points, and then as many more, since a walk may start part of the way along."""

    points: Array
    """Complex."""
    count: int
    strides: Array
    """(ruler, point): how many points further on the curve first lies a ruler away."""

    @classmethod
    def along(cls, line: Array, periodic: bool) -> "_Track":
        arc = _arc_lengths(line)
        count = int(min(max(arc[-1] / RULERS[0] * 5, 256), 1024))
        line = np.interp(np.linspace(0, arc[-1], count + 1), arc, line)
        ahead = line[1:] + (line[-1] - line[0]) if periodic else np.full(count, line[-1])
        points = np.concatenate([line, ahead]).astype(np.complex64)
        return cls(points, count, np.tile(_strides(points, count, arc[-1] / count), 2))


def _arc_lengths(line: Array) -> Array:
    """The distance along a complex line to each of its points."""
    return np.append(0, np.cumsum(np.abs(np.diff(line))))


def _ruler_counts(tracks: Sequence[_Track], start_count: int) -> Array:
    """(track, ruler). All rulers walk all tracks from all starts at once, as arrays of (track, ruler, start)."""
    strides = np.concatenate([track.strides.ravel() for track in tracks])
    row_lengths = np.repeat([2 * track.count for track in tracks], len(RULERS))
    row_starts = (np.cumsum(row_lengths) - row_lengths).reshape(len(tracks), len(RULERS), 1)
    counts = np.array([track.count for track in tracks])[:, None, None]
    at = np.tile(np.arange(start_count) * counts / start_count, (1, len(RULERS), 1))
    ends = at + counts
    steps = np.zeros(at.shape)
    while True:
        landing = at + strides.take((at + 0.5).astype(int) + row_starts)
        walking = landing <= ends  # A walker whose next step would pass its end stays where it is.
        if not walking.any():
            break
        np.copyto(at, landing, where=walking)
        steps += walking

    for track, track_steps, stopped, end in zip(tracks, steps, at, ends):
        last, stop = np.interp([end, stopped], np.arange(len(track.points)), track.points)
        track_steps += np.abs(last - stop) / RULERS[:, None]
    return np.maximum(steps, 1).mean(axis=2)


def _strides(line: Array, count: int, spacing: float) -> Array:
    """For each ruler and point, how many points (`spacing` apart) further on the curve first lies a ruler away."""
    x = sliding_window_view(np.ascontiguousarray(line.real), count)
    y = sliding_window_view(np.ascontiguousarray(line.imag), count)
    # Rows of (points ahead, point) are added until every point has had one that lies the longest ruler away.
    rows_at_once = int(1.6 * RULERS[-1] / spacing) + 3
    blocks = []
    farthest_yet = np.zeros(count, np.float32)
    for first in range(0, count + 1, rows_at_once):
        rows = slice(first, min(first + rows_at_once, count + 1))
        blocks.append(cv2.magnitude(x[rows] - x[0], y[rows] - y[0]))
        farthest_yet = np.maximum(farthest_yet, blocks[-1].max(axis=0))
        if farthest_yet.min() > RULERS[-1]:
            break
    farthest = np.concatenate(blocks)
    for before, row in pairwise(farthest):  # Several times quicker than `np.maximum.accumulate`.
        np.maximum(before, row, out=row)

    is_short = farthest < RULERS.astype(np.float32)[:, None, None]
    after = is_short.view(np.uint8).sum(axis=1, dtype=np.int16)
    points = np.arange(count)
    low = farthest[after - 1, points]
    high = farthest[np.minimum(after, len(farthest) - 1), points]
    fraction = (RULERS[:, None] - low) / np.maximum(high - low, 1e-9)
    return np.where(after == len(farthest), np.inf, after - 1 + fraction)


def box_fit(curve: Array) -> Fit:
    """Count the boxes of each size that a curve of unit size passes through."""
    line = as_complex(curve)
    arc = _arc_lengths(line)
    dense = np.interp(np.linspace(0, arc[-1], int(arc[-1] / BOXES[-1] * 6) + 2), arc, line)
    side = round(1 / BOXES[-1])
    x, y = (np.minimum(((axis - axis.min()) * side).astype(int), side - 1) for axis in (dense.real, dense.imag))
    grid = np.zeros((side, side), bool)
    grid[y, x] = True
    counts = [np.count_nonzero(grid)]
    for _ in BOXES[1:]:  # Each box is four of the size before.
        grid = grid[::2] | grid[1::2]
        grid = grid[:, ::2] | grid[:, 1::2]
        counts.append(np.count_nonzero(grid))
    return Fit(BOXES, np.array(counts[::-1], float))


def closed(outline: Contour) -> Array:
    return np.vstack([outline.points, outline.points[:1]])


def grey_dimension(values: Array, inside: Array) -> float:
    """The dimension of a grey surface, 2 if smooth and 3 if white noise, from how differences grow with distance."""
    lags = []
    roughness = []
    for lag in (1, 2, 3, 4, 6):
        down = (values[lag:] - values[:-lag])[inside[lag:] & inside[:-lag]]
        across = (values[:, lag:] - values[:, :-lag])[inside[:, lag:] & inside[:, :-lag]]
        if min(len(down), len(across)) >= 8:
            lags.append(lag)
            roughness.append(np.sqrt((down**2).mean() + (across**2).mean()) + 1e-9)
    if len(lags) < 2:
        return np.nan
    slope = Fit(np.array(lags), np.array(roughness)).dimension
    return float(3 + np.clip(slope, -1, 0))
